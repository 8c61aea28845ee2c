import type { Delay, Need } from '../../model/plan.ts';
import { commandLine } from '../../model/remedy.ts';
import type { Task } from '../../model/task.ts';
import { someOf } from '../../model/text/text.ts';
import { revertOf } from '../change/revert.ts';
import { decisionOn, type Situation } from '../situation.ts';

export function prerequisites({ tasks, ledger }: Situation, task: Task): Delay | undefined {
  const on = task.dependsOn.filter((id) => tasks.get(id)?.status !== 'done' || revertOf(ledger, id));
  if (on.length === 0) return undefined;
  // A task that is being taken out again is done, and explains nothing itself.
  const reverts = on.flatMap((id) => revertOf(ledger, id)?.task ?? []);
  return { reason: 'dependency', detail: `after ${someOf(on)}`, on: [...on, ...reverts] };
}

/** The action item, if any, for a task that waits for a prerequisite which will never be done. */
export function hopelessWait({ ledger, tasks }: Situation, task: string, { reason, on = [] }: Delay): Need[] {
  if (reason !== 'dependency') return [];
  const never = on.find((id) => decisionOn(ledger, id)?.cancelled || tasks.get(id)?.status === 'skipped');
  if (never === undefined) return [];
  const back = decisionOn(ledger, never)?.cancelled
    ? ` bring it back with ${commandLine({ verb: 'release', task: never })},`
    : '';
  const message = `It comes after ${never}, which will not be done. Drop that prerequisite,${back} or give this task up too`;
  return [{ task, message, remedy: { verb: 'cancel', task } }];
}
