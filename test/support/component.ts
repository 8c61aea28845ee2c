import { test } from 'vitest';

/**
 * `test` for tests that need a real component. When it is missing they fail in CI, and elsewhere are skipped by name.
 */
export function needing(component: string, present: boolean) {
  if (present) return test;
  return (name: string, ..._rest: unknown[]) =>
    test(name, ({ skip }) => {
      if (process.env.CI) throw new Error(`${component} is missing. .ci/run installs it.`);
      console.warn(`Skipped "${name}": ${component} is missing.`);
      skip(`${component} is missing`);
    });
}
