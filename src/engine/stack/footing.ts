// What a task can be stacked on, as things stand.
import type { Layer } from '../../model/job.ts';
import type { Delay } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import { someOf } from '../../model/text/text.ts';
import { changeState } from '../change/state.ts';
import { prerequisites } from '../dispatch/prerequisites.ts';
import { sharedFile } from '../dispatch/shared-files.ts';
import { sameChange } from '../gates/evidence.ts';
import type { Situation } from '../situation.ts';
import { isStuck, soundLayer } from './sound.ts';
import { type Stack, stackOf, unmergedUnder } from './stack.ts';

/** Sound changes, bottom first, and the longest chain among them. With none, it is the bare base. */
export interface Footing {
  on: Layer[];
  depth: number;
}

/** By task: its change with all that is under it, unless one of them is not sound. Each is worked out once for a survey. */
export type Survey = Map<string, Footing | undefined>;

/** What a task stands on or, with the `stack` that its change has, should stand on now. If it cannot, why it waits. */
export function footingOf(
  situation: Situation,
  task: Task,
  stack: Stack | undefined,
  survey: Survey = new Map(),
): Footing | Delay {
  const unmet = prerequisites(situation, task);
  const sharers = stack ? unmergedUnder(situation.ledger, stack).filter((id) => goesFirst(situation, id, task)) : [];
  const tasks = [...new Set([...(unmet?.on ?? []), ...sharers])];
  const footing = footingOn(situation, tasks, survey);
  if (footing && footing.depth <= situation.config.merge.stack) return footing;
  const delay = unmet ?? { reason: 'dependency', detail: `after ${someOf(tasks)}` };
  const limit = footing ? `, and merge.stack is ${situation.config.merge.stack}` : '';
  return { ...delay, detail: delay.detail + limit, on: tasks };
}

/**
 * The same for a task that has yet to start, which is also stacked on the sound changes that share a file with it.
 * `inTheWay` are the tasks whose files it must wait for, even if they take up no room.
 */
export function firstFooting(
  situation: Situation,
  task: Task,
  survey: Survey,
): { on: Layer[]; inTheWay: Task[] } | Delay {
  const own = footingOf(situation, task, undefined, survey);
  if ('reason' in own) return own;
  const limit = situation.config.merge.stack;
  const [beneath, inTheWay] = [own.on.map((layer) => layer.task), [] as Task[]];
  for (const change of task.files.length > 0 ? situation.ledger.changes : []) {
    const other = situation.tasks.get(change.task);
    if (!other || beneath.includes(other.id) || !goesFirst(situation, other.id, task)) continue;
    const sound = soundStack(situation, other.id, survey);
    if (sound && sound.depth <= limit) beneath.push(other.id);
    else if (sound ?? stackOf(situation, change)) inTheWay.push(other);
  }
  return { on: footingOn(situation, beneath, survey)?.on ?? [], inTheWay };
}

/** Whether a stack has just these changes in it, each with the patch that it has now. Those that have merged do not count. */
export function isCurrent({ ledger }: Situation, stack: Stack, { on }: Footing): boolean {
  const unmerged = unmergedUnder(ledger, stack);
  const isThere = ({ task, head }: Layer): boolean => {
    const [then, change] = [stack.on.find((one) => one.task === task), ledger.changes.find((one) => one.task === task)];
    return then !== undefined && change !== undefined && sameChange(change, head).includes(then.head);
  };
  return unmerged.length === on.length && on.every(isThere);
}

function footingOn(situation: Situation, tasks: string[], survey: Survey): Footing | undefined {
  if (tasks.length > 0 && situation.config.merge.stack === 0) return undefined;
  const layers = new Map<string, Layer>();
  let depth = 0;
  for (const task of tasks) {
    const sound = soundStack(situation, task, survey);
    if (!sound) return undefined;
    for (const layer of sound.on) layers.set(layer.task, layer);
    depth = Math.max(depth, sound.depth);
  }
  return { on: [...layers.values()], depth };
}

function soundStack(situation: Situation, task: string, survey: Survey): Footing | undefined {
  if (survey.has(task)) return survey.get(task);
  survey.set(task, undefined);
  const change = situation.ledger.changes.find((open) => open.task === task);
  if (!change) return undefined;
  const state = changeState(situation, change);
  const layer = soundLayer(situation, state);
  if (!layer) return undefined;
  const stack = stackOf(situation, change);
  const under = footingOf(situation, state.task, stack, survey);
  if ('reason' in under || (stack ? !isCurrent(situation, stack, under) : under.on.length > 0)) return undefined;
  survey.set(task, { on: [...under.on, layer], depth: under.depth + 1 });
  return survey.get(task);
}

/** Whether an open change shares a file with the task, and can merge before it. */
function goesFirst(situation: Situation, id: string, task: Task): boolean {
  const { ledger, tasks } = situation;
  const other = tasks.get(id);
  if (other?.status !== 'open' || sharedFile(task, other) === undefined) return false;
  if (!ledger.changes.some((change) => change.task === id) || isStalled(situation, id)) return false;
  const before = new Set([id]);
  for (const one of before) {
    const change = ledger.changes.find((open) => open.task === one);
    const stack = change && stackOf(situation, change);
    const { status, dependsOn = [] } = tasks.get(one) ?? {};
    if (status === 'open')
      for (const next of [...dependsOn, ...(stack ? unmergedUnder(ledger, stack) : [])]) before.add(next);
  }
  return !before.has(task.id);
}

/** Whether a task or one of its prerequisites is stuck. It moves off a stuck change that only shares its file. */
function isStalled(situation: Situation, id: string): boolean {
  const needed = new Set([id]);
  for (const one of needed) {
    if (isStuck(situation, one)) return true;
    const task = situation.tasks.get(one);
    if (task?.status === 'open') for (const next of task.dependsOn) needed.add(next);
  }
  return false;
}
