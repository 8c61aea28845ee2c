import { expect, test } from 'vitest';
import { readWorkflow, runsFor } from '../../src/forge/workflows.ts';

test.each([
  ['pull_request', 'always'],
  ['[push]', 'always'],
  ['{ pull_request: null, schedule: [{ cron: "0 0 * * *" }] }', 'always'],
  ['{ push: { branches: [main] } }', 'never'],
  ['{ push: { tags: ["v*"] } }', 'never'],
  ['{ push: { branches: ["*"] } }', 'never'],
  ['{ push: { branches: ["**"], paths: ["docs/**"] } }', 'maybe'],
  ['{ pull_request: { branches: "release/**" } }', 'never'],
  ['{ pull_request: { branches-ignore: [main] } }', 'never'],
  ['{ pull_request: { types: [opened] } }', 'never'],
  ['{ pull_request: { types: [synchronize] } }', 'maybe'],
  ['{ pull_request: { paths-ignore: ["**.md"] } }', 'never'],
  ['{ pull_request: { paths-ignore: ["*.md"] } }', 'always'],
  ['{ pull_request: { paths: ["**/*.mdx?", "!docs/**"] } }', 'always'],
  ['{ pull_request: { paths: ["docs/**", "!**/a.md"] } }', 'never'],
])('a workflow on %s runs %s for a change of documents', (on, runs) => {
  const workflow = readWorkflow('.github/workflows/ci.yml', `on: ${on}\njobs: { test: { runs-on: linux } }\n`);
  expect(runsFor(workflow, { base: 'main', branch: 'orchestrator/T1', files: ['docs/a.md', 'ROADMAP.md'] })).toBe(runs);
});

test('a file that is no workflow promises nothing', () => {
  expect(['on: [', 'name: CI'].map((text) => readWorkflow('ci.yml', text))).toEqual([undefined, undefined]);
});
