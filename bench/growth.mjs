import { cpuToMerge, SHAPES } from './support/cpu.mjs';
import { mean, ratio } from './support/measure.mjs';
import { COMMAND } from './support/repository.mjs';

/** Whether ten times the tasks cost ten times the CPU, and no more. */
export async function measure() {
  // The first jobs of an installation also compile their code.
  await cpuToMerge(4, SHAPES['side by side'], COMMAND);
  const rows = [];
  for (const [shape, after] of Object.entries(SHAPES)) {
    // The short run is repeated beside the long one, so that the machine's drifting speed falls on both.
    const short = [];
    const long = cpuToMerge(200, after, COMMAND);
    const hasEnded = () => Promise.race([long, Promise.resolve(false)]);
    while (!(await hasEnded())) short.push(await cpuToMerge(20, after, COMMAND));
    rows.push(ratio(`CPU time for 200 tasks ${shape}, against 20`, [await long, mean(short)], 'ms', 11));
  }
  return rows;
}
