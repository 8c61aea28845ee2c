import { cpuToMerge, SHAPES } from './support/cpu.mjs';
import { ratio } from './support/measure.mjs';
import { COMMAND } from './support/repository.mjs';

/** Whether ten times the tasks cost ten times the CPU, and no more. */
export function measure() {
  // The first jobs of an installation also compile their code.
  cpuToMerge(4, SHAPES['side by side'], COMMAND);
  return Object.entries(SHAPES).map(([shape, after]) => {
    const cpu = [200, 20].map((tasks) => cpuToMerge(tasks, after, COMMAND));
    return ratio(`CPU time for 200 tasks ${shape}, against 20`, cpu, 'ms', 11);
  });
}
