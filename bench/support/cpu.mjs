import assert from 'node:assert/strict';
import { execa } from 'execa';
import { checklist, repository } from './repository.mjs';

/** Prerequisites for `checklist`. */
export const SHAPES = { 'in a chain': (number) => number - 1, 'side by side': () => 0 };

/**
 * The CPU milliseconds that it takes to merge a roadmap. A supervisor that `run` starts stays its child, so the shell's
 * `times` counts it, and every git, agent and check under it.
 */
export async function cpuToMerge(tasks, after, command) {
  const { root: cwd, env, ledger } = repository(checklist(tasks, 0, after), '', command);
  const script = ['-c', '"$0" "$1" run --until-idle && times', process.execPath, command];
  const { stdout } = await execa('/bin/sh', script, { cwd, env, extendEnv: false, stdin: 'ignore' });
  assert.equal(ledger().finished.length, tasks);
  const children = stdout.trim().split('\n').at(-1);
  const seconds = [...children.matchAll(/(\d+)m([\d.]+)s/g)].map(([, minutes, rest]) => 60 * minutes + Number(rest));
  return 1000 * seconds.reduce((sum, part) => sum + part, 0);
}
