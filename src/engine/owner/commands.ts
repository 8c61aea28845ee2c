import { InputError } from '../../model/errors.ts';
import type { Change, Decision, Ledger } from '../../model/ledger.ts';
import type { Event } from '../../model/plan.ts';
import { didYouMean } from '../../model/suggest.ts';
import { short } from '../../model/text.ts';
import { adopt } from '../change/adopt.ts';
import { factsOf, pullOf } from '../change/state.ts';
import { isRunning, isWriter } from '../dispatch/jobs.ts';
import { type Draft, newDraft } from '../draft.ts';
import { finish, type Finishing } from '../settle/finish.ts';
import { settleJobs } from '../settle/jobs.ts';
import { editUntold } from '../settle/record-result.ts';
import { decisionOn, type Situation } from '../situation.ts';
import type { World } from '../world.ts';

/** What the owner can say about one task or pull request. */
export type OwnerCommand =
  | { verb: 'retry'; task: string; note?: string }
  | { verb: 'note'; task: string; note: string }
  /** `sha` is the head that the owner looked at, or the start of it. */
  | { verb: 'approve'; task: string; sha?: string }
  | { verb: 'hold' | 'cancel'; task: string }
  | { verb: 'adopt'; pr: number; task?: string; lineage?: string };

export interface Decided {
  ledger: Ledger;
  events: Event[];
  task: string;
  /** What will now happen, for the owner. */
  message: string;
}

type Commanded = Finishing | 'baseJobs';

/** The ledger after a command of the owner. It starts nothing: the next tick acts on it. */
export function decide(world: World, command: OwnerCommand): Decided {
  const draft = newDraft(world);
  settleJobs(draft);
  const [task, message] = command.verb === 'adopt' ? adoptPull(draft, command) : commandOn(draft, command);
  const { ledger, events, now } = draft;
  ledger.decisions = ledger.decisions.filter(({ held, cancelled, notes }) => held || cancelled || notes.length > 0);
  return { ledger, task, message, events: [...events, { at: now, kind: `owner-${command.verb}`, task, message }] };
}

/** The id that the owner means, in any letter case. */
export function resolveTask({ roadmap, ledger }: Pick<Situation, 'roadmap' | 'ledger'>, given: string): string {
  const ids = [
    ...roadmap.tasks.map(({ id }) => id),
    ...[...ledger.changes, ...ledger.finished].map(({ task }) => task),
  ];
  const found = ids.find((id) => id === given) ?? ids.find((id) => id.toLowerCase() === given.toLowerCase());
  if (found !== undefined) return found;
  throw new InputError(`There is no task "${given}".${didYouMean(given, ids)}\norchestrator tasks lists them.`);
}

function commandOn(draft: Draft<Commanded>, command: Exclude<OwnerCommand, { verb: 'adopt' }>): [string, string] {
  const { ledger } = draft;
  const task = resolveTask(draft, command.task);
  const change = ledger.changes.find((open) => open.task === task);
  if (draft.tasks.get(task)?.status === 'done' && !change) {
    throw new InputError(`${task} is already done on ${draft.git.base}. Reopen it in the roadmap first.`);
  }
  const decision: Decision = decisionOn(ledger, task) ?? { task, notes: [] };
  if (!ledger.decisions.includes(decision)) ledger.decisions.push(decision);
  if ('note' in command && command.note) decision.notes.push(command.note);

  switch (command.verb) {
    case 'note':
      return [task, 'its next agent will get the note'];
    case 'hold':
      decision.held = true;
      return [task, 'held: work on it goes on, but it will not merge'];
    case 'cancel':
      Object.assign(decision, { cancelled: true, title: draft.tasks.get(task)?.title });
      return [task, 'cancelled: its jobs end, and its work is kept'];
    case 'approve':
      return [task, approve(draft, task, change, command.sha)];
    case 'retry':
      Object.assign(decision, { held: undefined, cancelled: undefined });
      return [task, retry(draft, task, change)];
  }
}

function approve(draft: Draft<Commanded>, task: string, change: Change | undefined, seen: string | undefined): string {
  const head = change && factsOf(draft, change).head;
  const editing = change?.jobs.some((job) => isRunning(job) && isWriter(job));
  if (!change || head === undefined || editing) {
    throw new InputError(`${task} has no finished commit to approve. See where it stands: orchestrator why ${task}`);
  }
  if (seen !== undefined && !head.startsWith(seen.toLowerCase())) {
    throw new InputError(
      `${task} is now at ${short(head)}, not ${short(seen)}. Look at that commit, then approve again.`,
    );
  }
  if (!change.approved.includes(head)) change.approved.push(head);
  return `approved ${short(head)}: it still has to pass every other gate`;
}

function retry(draft: Draft<Commanded>, task: string, change: Change | undefined): string {
  const { ledger } = draft;
  ledger.finished = ledger.finished.map((line) => (line.task === task ? { ...line, released: true } : line));
  if (
    change?.repairs !== undefined ||
    ledger.finished.some((line) => line.task === task && line.repairs !== undefined)
  ) {
    // The machine, not the base, may have been at fault. So the base, and what failed on it, is checked again.
    ledger.baseJobs = ledger.baseJobs.filter(isRunning);
    ledger.base.first = '0'.repeat(draft.git.tip.length);
    for (const other of ledger.changes) if (ledger.base.red.includes(other.base)) other.retryFrom = other.jobs.length;
  }
  editUntold(ledger, task, ({ tracker }) => ({ tracker }));
  if (!change) return 'released: the next tick may start it';

  const closed = pullOf(draft, change)?.state === 'closed';
  if (factsOf(draft, change).rewound || (closed && change.adopted)) {
    if (change.jobs.some(isRunning)) throw new InputError(`${task} still has a job running. Retry when it has ended.`);
    draft.events.push(finish(ledger, change, draft));
    return `it will start afresh; the old work stays on ${change.branch}`;
  }
  if (closed) Object.assign(change, { pr: undefined, url: undefined, pushed: undefined, shown: undefined });
  const running = change.jobs.findIndex(isRunning);
  Object.assign(change, {
    retryFrom: running < 0 ? change.jobs.length : running,
    lastFailure: undefined,
    rerun: undefined,
  });
  return 'counters reset: the next tick takes it up again';
}

function adoptPull(
  draft: Draft<Commanded>,
  { pr, task: given, lineage }: Extract<OwnerCommand, { verb: 'adopt' }>,
): [string, string] {
  const { forge, ledger } = draft;
  if ('unknown' in forge) throw new Error(`The forge could not be read: ${forge.unknown}`);
  if (!forge.hosted)
    throw new InputError('The local forge has no pull requests to adopt. Set forge.kind to github or gitea.');
  const pull = forge.pulls.find(({ number, state }) => number === pr && state === 'open');
  if (!pull)
    throw new InputError(
      `There is no open pull request #${pr} against ${draft.git.base}. Check its number and its base.`,
    );
  if (pull.fork) {
    throw new InputError(
      `#${pr} comes from a fork, whose code is never run here. Push it to a branch of your own and adopt that.`,
    );
  }
  const task = given === undefined ? undefined : resolveTask(draft, given);
  const taken = ledger.changes.find((change) => change.pr === pr || change.task === task);
  if (taken)
    throw new InputError(`${taken.task} already has a change, on ${taken.branch}. Cancel it first to replace it.`);
  if (task !== undefined && draft.tasks.get(task)?.status !== 'open') {
    throw new InputError(`${task} is not open in the roadmap. Leave out --task to adopt #${pr} by itself.`);
  }
  return [adopt(draft, pull, { task, lineage }).task, `#${pr} now passes the same gates as any change`];
}
