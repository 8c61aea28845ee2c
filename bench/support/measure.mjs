import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { COMMAND } from './repository.mjs';

/** The median milliseconds of each action. They take turns, so that a slow spell of the machine falls on all alike. */
export function times(rounds, ...actions) {
  // The first run fills the caches.
  for (const action of actions) action();
  const samples = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, action] of actions.entries()) {
      const began = performance.now();
      action();
      samples[index].push(performance.now() - began);
    }
  }
  return samples.map(median);
}

/** The command's peak resident memory in megabytes, as the median of three runs. */
export function peakMemory({ home, exec }, ...args) {
  const env = { PEAK_MEMORY_FILE: join(home, 'peak') };
  const once = () => {
    exec(process.execPath, ['--require', join(import.meta.dirname, 'peak-memory.cjs'), COMMAND, ...args], { env });
    return megabytes(readFileSync(env.PEAK_MEMORY_FILE, 'utf8'));
  };
  return median([once(), once(), once()]);
}

/** How many git processes the command starts, by git's own trace. Those that git starts itself are not counted. */
export function gitProcesses({ home, exec }, ...args) {
  const env = { GIT_TRACE2_EVENT: join(home, 'trace') };
  rmSync(env.GIT_TRACE2_EVENT, { force: true });
  exec(process.execPath, [COMMAND, ...args], { env });
  return readFileSync(env.GIT_TRACE2_EVENT, 'utf8').match(/"event":"start","sid":"[^"/]+"/g).length;
}

export function ratio(figure, [measured, baseline], unit, limit) {
  const show = (amount) => `${Math.round(amount)} ${unit}`;
  return { figure, measured: show(measured), baseline: show(baseline), value: measured / baseline, unit: 'x', limit };
}

export function megabytes(kilobytes) {
  return Number(kilobytes) / 1024;
}

export function mean(values, figure = (value) => value) {
  return values.reduce((sum, value) => sum + figure(value), 0) / values.length;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function until(condition, what) {
  for (const end = Date.now() + 120_000; !condition(); await sleep(200)) {
    if (Date.now() > end) throw new Error(`Gave up waiting for ${what}.`);
  }
}
