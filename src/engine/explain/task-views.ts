import type { Change, Ledger } from '../../model/ledger.ts';
import { PLAN_REVIEW, PLAN_REVIEW_TITLE } from '../../model/plan-review.ts';
import type { Action, Plan, TaskState, TaskView, Wait } from '../../model/plan.ts';
import type { Roadmap, Task } from '../../model/task.ts';
import type { Output } from '../draft.ts';
import { cancelledTasks, type Situation } from '../situation.ts';
import { describeJob } from './job-words.ts';

type Standing = Pick<TaskView, 'state' | 'held' | 'detail' | 'pr'>;

/** Each task's state. A task that this plan starts is still `ready`: a plan may be only looked at. */
export function taskViews(situation: Situation, output: Pick<Output, 'waits' | 'actions'>): TaskView[] {
  const { ledger } = situation;
  const waits = new Map(output.waits.map((wait) => [wait.task, wait]));
  const next = new Map(output.actions.map((action) => [action.task, action]));
  const cancelled = cancelledTasks(ledger);
  const held = new Set(ledger.decisions.flatMap((decision) => (decision.held ? decision.task : [])));
  const changes = new Map(ledger.changes.map((change) => [change.task, change]));
  const merged = new Map(ledger.finished.filter(({ end }) => end === 'merged').map((line) => [line.task, line.pr]));

  const live = (id: string, change: Change | undefined): Standing => {
    const [wait, action] = [waits.get(id), next.get(id)];
    const fresh = action?.kind === 'start' && !action.again && change?.jobs.length === 1 && !change.adopted;
    const state = cancelled.has(id) ? 'skipped' : stateOf(wait, change !== undefined && !fresh);
    const detail = cancelled.has(id) ? 'cancelled' : (wait?.detail ?? describeNext(action));
    return { state, held: held.has(id) || undefined, pr: change?.pr, detail };
  };
  const listed = situation.roadmap.tasks.map((task) => {
    if (task.status === 'open') return view(task, live(task.id, changes.get(task.id)));
    return view(task, { state: task.status, detail: task.skipReason, pr: merged.get(task.id) });
  });
  const unlisted = ledger.changes.filter(({ task }) => !situation.tasks.has(task));
  // The review of the plan is listed while it runs or needs the owner.
  const review = situation.tasks.has(PLAN_REVIEW) ? undefined : waits.get(PLAN_REVIEW);
  const isShown = review && (review.remedy !== undefined || (review.reason === 'running' && !next.has(PLAN_REVIEW)));
  return [
    ...listed,
    ...(isShown ? [reviewView(review)] : []),
    ...unlisted.map((change) => ({
      id: change.task,
      title: change.title,
      depends_on: [],
      ...live(change.task, change),
    })),
  ];
}

export function reviewView(wait: Wait | undefined): TaskView {
  const state = wait ? stateOf(wait, wait.reason === 'running') : 'done';
  const detail = wait?.detail ?? 'no task waits for it';
  return { id: PLAN_REVIEW, title: PLAN_REVIEW_TITLE, state, detail, depends_on: [] };
}

/** A plan as it stands once its actions have left this ledger: what it merged is done, and what it started is active. */
export function afterActions(planned: Plan, ledger: Ledger): Plan {
  const merged = new Map(ledger.finished.slice(planned.ledger.finished.length).map(({ task, pr }) => [task, pr]));
  const open = new Set(ledger.changes.map(({ task }) => task));
  const tasks = planned.tasks.map((task): TaskView => {
    if (merged.has(task.id)) return { ...task, state: 'done', detail: undefined, pr: merged.get(task.id) };
    return task.state === 'ready' && open.has(task.id) ? { ...task, state: 'active' } : task;
  });
  const queue = planned.queue.filter((task) => !merged.has(task));
  return { ...planned, ledger, tasks, queue, train: planned.train.filter(({ task }) => !merged.has(task)) };
}

export function stateInWords({ state, held }: Pick<TaskView, 'state' | 'held'>): string {
  return held ? `${state}, held` : state;
}

/** The states that a roadmap gives by itself, with no repository and no ledger. */
export function roadmapViews({ tasks }: Roadmap): TaskView[] {
  const done = new Set(tasks.filter((task) => task.status === 'done').map(({ id }) => id));
  return tasks.map((task) => {
    if (task.status !== 'open') return view(task, { state: task.status, detail: task.skipReason });
    if (task.problem !== undefined) return view(task, { state: 'blocked', detail: task.problem });
    return view(task, { state: task.dependsOn.every((id) => done.has(id)) ? 'ready' : 'waiting' });
  });
}

function view({ id, title, dependsOn, file, line, url }: Task, rest: Standing): TaskView {
  return { id, title, ...rest, depends_on: dependsOn, ...(file === '' ? { url } : { file, line }) };
}

function stateOf(wait: Wait | undefined, started: boolean): TaskState {
  if (wait?.remedy !== undefined) return 'blocked';
  if (started) return 'active';
  return wait?.reason === 'dependency' ? 'waiting' : 'ready';
}

function describeNext(action: Action | undefined): string | undefined {
  return action && `next: ${action.kind === 'start' ? describeJob(action.job) : action.kind}`;
}
