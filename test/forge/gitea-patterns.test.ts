import { expect, test } from 'vitest';
import { baseCi, pullCi } from '../../src/forge/hosted/ci.ts';
import { requirementsOf } from '../../src/forge/gitea/checks.ts';

const requiring = (pattern: string) => ({
  commit: { id: '' },
  required_approvals: 0,
  enable_status_check: true,
  status_check_contexts: [pattern],
});

test.for([
  ['CI / test (pull_request)', 'CI / test (pull_request)', 'pass'],
  ['ci/*', 'ci/woodpecker/pr/test', 'pass'],
  ['{lint,te?t} (c++)', 'test (c++)', 'pass'],
  ['ci.*', 'ci/test', 'pending'],
  ['test', 'test-all', 'pending'],
  ['*', 'orchestrator/verify', 'silent'],
] as const)('where %s is required and %s passed, CI is %s', ([pattern, name, state]) => {
  const required = requirementsOf(requiring(pattern), 'pull');
  expect(pullCi([{ name, state: 'pass' }], { ci: 'auto', required, baseChecks: [] }).state).toBe(state);
});

test('a job that is required of pull requests makes the base red under its name for a push', () => {
  const required = requirementsOf(requiring('CI / test (pull_request)'), 'base');
  expect(baseCi({ ci: 'auto', required, baseChecks: [{ name: 'CI / test (push)', state: 'fail' }] }).state).toBe(
    'fail',
  );
});
