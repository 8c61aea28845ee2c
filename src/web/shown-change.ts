import type { Context } from 'hono';
import { taskFor } from '../engine/dispatch/job-spec.ts';
import { guardedIn, ownRange, startOf } from '../engine/explain/reading.ts';
import { latest, sameChange } from '../engine/gates/evidence.ts';
import { commitToApprove, runningOwnUpdate } from '../engine/owner/approvals.ts';
import type { View } from '../engine/ports.ts';
import { shaSchema } from '../model/job.ts';
import type { Change } from '../model/ledger.ts';
import { differenceOf, type Patch, patchOf } from '../git/patches.ts';

/** An open change as one page shows it. A page stays with the commit that it first showed. */
export interface ShownChange {
  task: string;
  sha: string;
  /** Where the change is now. Unless it has a `move`, that is `sha` or an update of it from the base. */
  head: string;
  /** Absent if git cannot give it. */
  patch?: Patch;
  /** The head waits for the owner's approval. */
  awaitsApproval: boolean;
  /** Set when the change is no longer at `sha`. */
  move?: Move;
}

export interface Move {
  from: string;
  to: string;
  difference?: Patch;
}

/** By task, the commits that an open page has shown. Its script sends each as `seen=<sha>:<task>`. */
export function seenBy(c: Context): Map<string, string> {
  return new Map(
    (c.req.queries('seen') ?? []).flatMap((entry): Array<[string, string]> => {
      const [sha = '', ...task] = entry.split(':');
      return shaSchema.safeParse(sha).success ? [[task.join(':'), sha]] : [];
    }),
  );
}

export async function shownChange(
  root: string,
  view: View,
  task: string,
  seen: string | undefined,
): Promise<ShownChange | undefined> {
  const { change, head } = openChange(view, task) ?? {};
  if (!change || head === undefined) return undefined;
  const first = seen ?? head;
  // Our own update is no news, and an approval of the commit before it holds for it too.
  const moved = sameChange(change, head).includes(first) ? undefined : await moveSince(root, view, task, first);
  const onlyMarked = moved !== undefined && isOwnMark(view, change, moved);
  const sha = onlyMarked ? head : first;
  const patch = await patchOf(root, ownRange(view.world, change, sha), guardedIn(view, change));
  return { task, sha, head, patch, awaitsApproval: needsApproval(view, task), move: onlyMarked ? undefined : moved };
}

/** Whether all that has happened since a person's push is that we took it in and marked the task done. */
function isOwnMark({ world }: View, change: Change, { from, to, difference }: Move): boolean {
  const takenIn = latest(change, 'updated', (work) => work.kind === 'update' && work.foreign && work.onto === from);
  const { file } = taskFor(world, change);
  return (
    takenIn !== undefined &&
    sameChange(change, to).includes(takenIn.head) &&
    difference?.files.every(({ name }) => name === file) === true
  );
}

/** What a task's open change has gained and lost since it was at `from`, if it has moved. */
export async function moveSince(
  root: string,
  view: View,
  task: string,
  from: string,
  until?: string,
): Promise<Move | undefined> {
  const { change, head } = openChange(view, task) ?? {};
  const to = until ?? head;
  if (!change || to === undefined || to === from) return undefined;
  const [baseThen, base] = [startOf(view.world, change, from), startOf(view.world, change, to)];
  const difference = await differenceOf(root, { base, baseThen, from, to }, guardedIn(view, change));
  return { from, to, difference };
}

export function needsApproval({ world, plan }: View, task: string): boolean {
  const change = plan.ledger.changes.find((open) => open.task === task);
  const wait = plan.waits.find((one) => one.task === task);
  return change !== undefined && (wait?.reason === 'screen' || commitToApprove(world, change, wait) !== undefined);
}

function openChange({ world, plan }: View, task: string): { change: Change; head?: string } | undefined {
  const change = plan.ledger.changes.find((open) => open.task === task);
  const facts = change && world.git.branches.get(change.branch);
  // A push that no tick has taken in yet is where the change is going.
  if (change && facts?.remoteAhead && !facts.foreign) return { change, head: facts.remote };
  // Our own update moves the branch a moment before its result says that it is the same change.
  return change && { change, head: runningOwnUpdate(change) ?? facts?.head };
}
