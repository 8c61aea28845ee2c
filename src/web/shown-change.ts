import type { Context } from 'hono';
import { needsOwner } from '../engine/gates/audit.ts';
import { latest, sameChange } from '../engine/gates/evidence.ts';
import type { View } from '../engine/ports.ts';
import { isFinding } from '../model/audit.ts';
import { shaSchema } from '../model/job.ts';
import type { Change } from '../model/ledger.ts';
import { protectedBy } from '../model/path-kinds.ts';
import { differenceOf, type Patch, patchOf, type PathTest } from './patches.ts';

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
  const sha = seen ?? head;
  const awaitsApproval = needsApproval(view, task);
  // Taking in the base is no news, unless a button would have to name the new commit.
  const matters = awaitsApproval || !sameChange(change, head).includes(sha);
  const [patch, move] = await Promise.all([
    patchOf(root, `${view.world.git.tip}...${sha}`, guardedIn(view, change)),
    matters ? moveSince(root, view, task, sha) : undefined,
  ]);
  return { task, sha, head, patch, awaitsApproval, move };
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
  const difference = await differenceOf(root, { base: view.world.git.tip, from, to }, guardedIn(view, change));
  return { from, to, difference };
}

export function needsApproval({ plan }: View, task: string): boolean {
  return plan.waits.some((wait) => wait.task === task && ['screen', 'protected', 'approval'].includes(wait.reason));
}

/** The files of a change whose edits only the owner may allow. */
export function guardedIn({ world }: View, change: Pick<Change, 'jobs'>): PathTest {
  const {
    deletedTests = [],
    skips = [],
    submodules = [],
    linked = [],
    dropped = [],
    audit,
  } = latest(change, 'checked')?.diff ?? {};
  const answers = [...(audit?.answers ?? []), ...(latest(change, 'audited')?.answers ?? [])];
  const held = answers.filter((answer) => isFinding(answer) && needsOwner(answer, world.config));
  const named = new Set([
    ...deletedTests,
    ...skips,
    ...submodules,
    ...linked,
    ...dropped,
    ...held.flatMap(({ files }) => files),
  ]);
  const isProtected = protectedBy(world.config.protected);
  return (path) => named.has(path) || isProtected(path);
}

function openChange({ world, plan }: View, task: string): { change: Change; head?: string } | undefined {
  const change = plan.ledger.changes.find((open) => open.task === task);
  return change && { change, head: world.git.branches.get(change.branch)?.head };
}
