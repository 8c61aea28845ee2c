import { join } from 'node:path';
import { builtRelease } from '../scripts/release.mjs';
import { cpuToMerge, SHAPES } from './support/cpu.mjs';
import { median, ratio, times } from './support/measure.mjs';
import { checklist, COMMAND, repository } from './support/repository.mjs';

const TASKS = 12;
const ROUNDS = 3;

/** This build beside the last release, which is built from git history. */
export function measure() {
  const commands = [COMMAND, join(builtRelease(), 'dist', 'orchestrator.js')];
  const idle = commands.map((command) => repository(checklist(100, 100), '', command));
  const ticks = times(61, ...idle.map((project) => () => project.run('tick')));
  // The first jobs of an installation also compile their code.
  for (const command of commands) cpuToMerge(4, SHAPES['side by side'], command);
  const rows = Object.entries(SHAPES).map(([shape, after]) => {
    const rounds = Array.from({ length: ROUNDS }, () => commands.map((command) => cpuToMerge(TASKS, after, command)));
    const cpu = commands.map((_, side) => median(rounds.map((round) => round[side])));
    return ratio(`CPU time for ${TASKS} tasks ${shape}, against the last release`, cpu, 'ms', 0.8);
  });
  return [ratio('Idle tick against the last release', ticks, 'ms', 1.1), ...rows];
}
