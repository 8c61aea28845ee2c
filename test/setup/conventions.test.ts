import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { detectConventions } from '../../src/setup/detect-conventions.ts';
import { detectHooks } from '../../src/setup/detect-hooks.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

function folder(files: Record<string, string>): [string, string[]] {
  const root = tempDir();
  writeFiles(root, files);
  return [root, Object.keys(files)];
}

test("a history's style is that of most people's commits, and a tool's settings settle it", async () => {
  const [root] = folder({});
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.email=a@example.invalid', '-c', 'commit.gpgSign=false', ...args], { cwd: root });
  const commit = (name: string, ...args: string[]) =>
    git('-c', `user.name=${name}`, 'commit', '--allow-empty', ...args);
  git('init', '--quiet');
  commit('A', '-m', 'net: Start');
  commit('dependabot[bot]', '-sm', 'build(deps): bump');
  commit('dependabot[bot]', '-sm', 'build(deps): bump again');
  expect(await detectConventions(root, [])).toEqual({ style: 'plain', sign_off: false });
  expect(await detectConventions(root, ['commitlint.config.js'])).toMatchObject({ style: 'conventional' });
  commit('A', '-sm', 'fix: one');
  commit('A', '-sm', 'feat(x)!: two');
  expect(await detectConventions(root, [])).toEqual({ style: 'conventional', sign_off: true });
  for (const subject of ['deps: one', 'deps: two']) commit('A', '-m', subject);
  expect((await detectConventions(root, ['.commitlintrc'])).extra_types).toEqual(['deps']);
});

test.each([
  [{ '.pre-commit-config.yaml': 'repos: []' }, ['pre-commit run --all-files --show-diff-on-failure'], []],
  [
    { 'lefthook.yml': 'pre-push:\n  commands: {}\ncommit-msg:\n  commands: {}' },
    ['lefthook run pre-push --all-files && git diff --exit-code HEAD'],
    [],
  ],
  [
    { '.husky/pre-commit': '#!/bin/sh\r\n. "$(dirname "$0")/_/husky.sh"\r\n\r\nnpm run lint && tsc\r\n' },
    ['npm run lint', 'npx --no -- tsc'],
    [],
  ],
  [{ '.husky/pre-push': 'if [ -n "$CI" ]; then\n  npm test\nfi\n' }, [], ['.husky/pre-push']],
  [
    {
      '.husky/pre-commit': 'npm run staged',
      'package.json': '{"scripts":{"staged":"lint-staged"},"lint-staged":{"*.{js,md}":["prettier --write","sort-it"]}}',
    },
    ['npx --no -- prettier --check --no-error-on-unmatched-pattern "**/*.{js,md}"'],
    ["lint-staged's sort-it"],
  ],
  [{ '.husky/pre-commit': 'npx lint-staged', 'package.json': '{ broken' }, [], ['lint-staged']],
])('hooks become checks: %j', async (files, checks, unread) => {
  expect(await detectHooks(...folder(files))).toEqual({ checks, unread });
});
