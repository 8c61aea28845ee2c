import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for a condition and returns its value. */
export async function until<T>(condition: () => T | Promise<T>, what = 'the condition', timeout = 60_000) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await condition();
    if (value) return value as NonNullable<T>;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`);
    await sleep(25);
  }
}

/** Repeats what another process can make fail for a moment. */
export async function untilItWorks(action: () => unknown, timeout = 30_000) {
  for (const deadline = Date.now() + timeout; ; await sleep(25)) {
    try {
      return await action();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
