import { PLAN_REVIEW } from '../../model/plan-review.ts';
import type { TaskState, TaskView, WaitReason } from '../../model/plan.ts';
import { commandLine, type Remedy } from '../../model/remedy.ts';
import { short } from '../../model/text/text.ts';
import { auditInWords } from '../gates/audit.ts';
import { resumeOf } from '../owner/verbs/mode.ts';
import type { View } from '../ports.ts';
import { reviewView } from './task-views.ts';

/** One link of the chain of reasons. `why --json` prints it as it is. */
export interface Reason {
  /** 0 for the task that was asked about, and one more for each task that the one before waits for. */
  depth: number;
  task: string;
  title: string;
  state: TaskState;
  held?: boolean;
  reason?: WaitReason;
  detail: string;
  /** Where its work is, until that has been collected. */
  folder?: string;
  /** What the audit says of its open change. */
  audit?: string;
  /** When time alone will end the wait. */
  until?: string;
  /** What the owner can run to end it. */
  command?: string;
  /** What the command is for, where `detail` does not say. It may be one that deletes work. */
  advice?: string;
}

/** What a task waits for, in the order that is of use to the owner. */
export interface Causes {
  /** The tasks that it waits for itself. */
  direct: Reason[];
  /** Further down: those that wait for no other task, or need the owner. */
  roots: Reason[];
  /** How many only pass the wait on. */
  between: number;
}

/** Why a task is where it is, then the same for each task that it waits for, depth first. No task comes twice. */
export function why({ world, plan }: View, task: string): Reason[] {
  const views = new Map(plan.tasks.map((view) => [view.id, view]));
  const waits = new Map(plan.waits.map((wait) => [wait.task, wait]));
  if (!views.has(PLAN_REVIEW)) views.set(PLAN_REVIEW, reviewView(waits.get(PLAN_REVIEW)));
  // A change that this plan would open has no folder yet.
  const folders = new Map(world.ledger.changes.map((change) => [change.task, change.worktree]));
  const changes = new Map(plan.ledger.changes.map((change) => [change.task, change]));
  const chain = new Map<string, Reason>();
  // A stack, since a roadmap may be one chain of thousands.
  const pending = [{ id: task, depth: 0 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { id, depth } = next;
    if (chain.has(id)) continue;
    const wait = waits.get(id);
    const line = plan.ledger.finished.findLast((finished) => finished.task === id);
    const merged = line?.end === 'merged' ? line : undefined;
    const view: Pick<TaskView, 'title' | 'state' | 'held' | 'detail'> = views.get(id) ?? {
      title: line?.title ?? '',
      state: merged ? 'done' : 'skipped',
    };
    const past = merged && [`merged${merged.commit ? ` as ${short(merged.commit)}` : ''}`, ...merged.evidence];
    const remedy = wait && (wait.remedy ?? remedyFor(world, wait.reason));
    const item = remedy === undefined ? plan.actionItems.find((one) => one.task === id) : undefined;
    const change = changes.get(id);
    chain.set(id, {
      depth,
      task: id,
      title: view.title,
      state: view.state,
      held: view.held,
      reason: wait?.reason,
      detail: view.detail ?? past?.join('; ') ?? USUAL[view.state] ?? 'its next step follows',
      folder: folders.get(id) ?? line?.leftover?.worktree,
      audit: change && auditInWords(change, world.git.branches.get(change.branch)?.head),
      until: wait?.until === undefined ? undefined : new Date(wait.until).toISOString(),
      command: remedy ? commandLine(remedy) : item?.command,
      advice: item?.message,
    });
    for (const other of wait?.on?.toReversed() ?? []) pending.push({ id: other, depth: depth + 1 });
  }
  return [...chain.values()];
}

/** Sorts out the chain that `why` gave. In each group, what the owner can end comes first. */
export function causesIn({ plan }: View, [own, ...rest]: Reason[]): Causes {
  const waitsFor = new Map(plan.waits.map(({ task, on = [] }) => [task, on]));
  const nearest = new Set(own && waitsFor.get(own.task));
  const sorted = rest.toSorted((a, b) => Number(a.command === undefined) - Number(b.command === undefined));
  const direct = sorted.filter(({ task }) => nearest.has(task));
  const roots = sorted.filter(
    ({ task, command }) => !nearest.has(task) && (command !== undefined || !waitsFor.get(task)?.length),
  );
  return { direct, roots, between: rest.length - direct.length - roots.length };
}

const USUAL: Partial<Record<TaskState, string>> = {
  done: 'the roadmap marks it done',
  skipped: 'it is not open in the roadmap',
};

/** For causes that hold up every task, and so block none in particular. */
function remedyFor(world: View['world'], reason: WaitReason): Remedy | undefined {
  if (reason === 'paused' || reason === 'draining') return resumeOf(world, 'pause');
  if (reason === 'contamination') return resumeOf(world, reason);
  return reason === 'forge' || reason === 'no-harness' ? { verb: 'doctor' } : undefined;
}
