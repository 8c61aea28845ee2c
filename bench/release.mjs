import assert from 'node:assert/strict';
import { join } from 'node:path';
import { builtRelease } from '../scripts/release.mjs';
import { median, ratio, times } from './support/measure.mjs';
import { checklist, COMMAND, repository } from './support/repository.mjs';

const TASKS = 6;
const ROUNDS = 5;

/** This build beside the first release, which is built from git history. */
export function measure() {
  const commands = [COMMAND, join(builtRelease(), 'dist', 'orchestrator.js')];
  const idle = commands.map((command) => repository(checklist(100, 100), '', command));
  const ticks = times(61, ...idle.map((project) => () => project.run('tick')));
  // The first round fills the caches.
  const rounds = Array.from({ length: ROUNDS + 1 }, () => commands.map(cpuPerTask)).slice(1);
  const cpu = commands.map((_, side) => median(rounds.map((round) => round[side])));
  return [
    ratio('Idle tick against the first release', ticks, 'ms', 1.1),
    ratio('CPU time per merged task against the first release', cpu, 'ms', 1.25),
  ];
}

/**
 * Takes a chain of tasks to merged. A supervisor that `run` starts stays its child, and has ended by the time that its
 * task's successor merges, so the shell's `times` counts it, and every git, agent and check under it.
 */
function cpuPerTask(command) {
  const project = repository(checklist(TASKS), '', command);
  const output = project.exec('/bin/sh', ['-c', '"$0" "$1" run --until-idle && times', process.execPath, command]);
  assert.equal(project.ledger().finished.length, TASKS);
  const children = [
    ...output
      .trim()
      .split('\n')
      .at(-1)
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  return (1000 * children.reduce((sum, [, minutes, seconds]) => sum + 60 * minutes + Number(seconds), 0)) / TASKS;
}
