import { join } from 'node:path';
import { builtRelease } from '../scripts/release.mjs';
import { cpuToMerge, SHAPES } from './support/cpu.mjs';
import { mean, ratio, times } from './support/measure.mjs';
import { checklist, COMMAND, repository } from './support/repository.mjs';

const TASKS = 12;
const ROUNDS = 5;

/** This build beside the last release, which is built from git history. */
export async function measure() {
  const commands = [COMMAND, join(builtRelease(), 'dist', 'orchestrator.js')];
  const idle = commands.map((command) => repository(checklist(100, 100), '', command));
  const ticks = times(61, ...idle.map((project) => () => project.run('tick')));
  // The first jobs of an installation also compile their code.
  for (const command of commands) await cpuToMerge(4, SHAPES['side by side'], command);
  const rows = [];
  for (const [shape, after] of Object.entries(SHAPES)) {
    const rounds = [];
    // Both at once, since a shared machine's speed drifts by more than the margin from one run to the next.
    while (rounds.length < ROUNDS) rounds.push(await Promise.all(commands.map((one) => cpuToMerge(TASKS, after, one))));
    const cpu = commands.map((_, side) => mean(rounds.map((round) => round[side])));
    rows.push(ratio(`CPU time for ${TASKS} tasks ${shape}, against the last release`, cpu, 'ms', 0.8));
  }
  return [ratio('Idle tick against the last release', ticks, 'ms', 1.1), ...rows];
}
