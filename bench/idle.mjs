import { join } from 'node:path';
import { gitProcesses, peakMemory, ratio, times, until } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

/** A tick with nothing to start, against the least that any tick must do: start Node and fetch. */
export async function measure() {
  const [done, busy, large] = [repository(checklist(100, 100)), await working(100), await working(5000)];
  const [finished, waiting, bare, node, fetch] = times(
    31,
    () => done.run('tick'),
    () => busy.run('tick'),
    () => done.exec(process.execPath, [join(import.meta.dirname, 'support', 'bare-tick.cjs')]),
    () => done.exec(process.execPath, ['-e', '0']),
    () => done.git('fetch'),
  );
  return [
    ratio('Idle tick, 100 tasks, all done, against `node -e 0` plus `git fetch`', [finished, node + fetch], 'ms', 3),
    ratio('Idle tick, 100 tasks, one agent at work, against the same', [waiting, node + fetch], 'ms', 3),
    ratio("A bare script with an idle tick's git commands, against the same", [bare, node + fetch], 'ms'),
    { figure: 'Idle tick: peak memory', value: peakMemory(busy, 'tick'), unit: ' MB', limit: 100 },
    { figure: 'Idle tick: agents started', value: done.calls().length + busy.calls().length - 1, limit: 0 },
    ratio(
      'Idle tick: git processes at 5,000 tasks against 100',
      [large, busy].map((one) => gitProcesses(one, 'tick')),
      'processes',
      1,
    ),
  ];
}

/** Half of the tasks are done, an implementer has the next, and the rest wait for it. */
async function working(tasks) {
  const project = repository(checklist(tasks, tasks / 2));
  project.stall('implementer');
  project.run('tick');
  await until(() => project.calls().length === 1, 'the implementer to start');
  return project;
}
