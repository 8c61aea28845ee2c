import type { Change } from '../../model/ledger.ts';
import type { Action, TaskState, TaskView, Wait } from '../../model/plan.ts';
import type { Roadmap, Task } from '../../model/task.ts';
import type { Draft } from '../draft.ts';
import { describeJob } from './job-words.ts';

/** Each task's state. A task that this plan starts is still `ready`: a plan may be only looked at. */
export function taskViews(draft: Draft): TaskView[] {
  const { ledger } = draft;
  const waits = new Map(draft.waits.map((wait) => [wait.task, wait]));
  const next = new Map(draft.actions.map((action) => [action.task, action]));
  const cancelled = new Set(ledger.decisions.filter((decision) => decision.cancelled).map(({ task }) => task));
  const changes = new Map(ledger.changes.map((change) => [change.task, change]));
  const merged = new Map(ledger.finished.filter(({ end }) => end === 'merged').map((line) => [line.task, line.pr]));

  const live = (id: string, change: Change | undefined): Pick<TaskView, 'state' | 'detail' | 'pr'> => {
    const [wait, action] = [waits.get(id), next.get(id)];
    const fresh = action?.kind === 'start' && !action.again && change?.jobs.length === 1 && !change.adopted;
    const state = cancelled.has(id) ? 'skipped' : stateOf(wait, change !== undefined && !fresh);
    return { state, pr: change?.pr, detail: cancelled.has(id) ? 'cancelled' : (wait?.detail ?? describeNext(action)) };
  };
  const listed = draft.roadmap.tasks.map((task) => {
    if (task.status === 'open') return view(task, live(task.id, changes.get(task.id)));
    return view(task, { state: task.status, detail: task.skipReason, pr: merged.get(task.id) });
  });
  const unlisted = ledger.changes.filter(({ task }) => !draft.tasks.has(task));
  return [
    ...listed,
    ...unlisted.map((change) => ({
      id: change.task,
      title: change.title,
      depends_on: [],
      ...live(change.task, change),
    })),
  ];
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

function view({ id, title, dependsOn, file, line }: Task, rest: Pick<TaskView, 'state' | 'detail' | 'pr'>): TaskView {
  return { id, title, ...rest, depends_on: dependsOn, file, line };
}

function stateOf(wait: Wait | undefined, started: boolean): TaskState {
  if (wait?.command !== undefined) return 'blocked';
  if (started) return 'active';
  return wait?.reason === 'dependency' ? 'waiting' : 'ready';
}

function describeNext(action: Action | undefined): string | undefined {
  return action && `next: ${action.kind === 'start' ? describeJob(action.job) : action.kind}`;
}
