import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandboxLine } from '../../src/config/sandbox.ts';
import { fewest } from '../../src/sandbox/needs.ts';
import { parseConfig } from '../../src/store/config/config-file.ts';
import { project } from '../support/project.ts';

const START = `roadmap: ROADMAP.md
harnesses: { a: { kind: claude, model: sonnet }, b: { kind: codex, model: gpt-5 } }
roles: { implementer: a, reviewer: b }
`;
const sandboxOf = (value: string) => parseConfig(`${START}sandbox: ${value}\n`).sandbox;

test('it is on for true and for any set of keys, and a single path needs no brackets', () => {
  expect(sandboxOf('false')).toBeUndefined();
  expect([sandboxOf(''), sandboxOf('auto')]).toEqual(Array(2).fill(sandboxOf('{ required: false }')));
  expect(sandboxOf('true')).toEqual(sandboxOf('{}'));
  expect(sandboxOf('{ hide: ~/.aws }')).toEqual({ required: true, write: [], read: [], hide: ['~/.aws'], env: [] });
});

test.each([
  ['yes', /:4: sandbox must be auto, true, false, or a set of paths/],
  ['[~/.aws]', /sandbox must be auto, true, false/],
  ['{ hid: [~/.aws] }', /unknown key "sandbox.hid".*"hide"/],
  ['{ hide: ["~/*.pem"] }', /sandbox.hide.0 must be one file or folder/],
  ['{ write: [$HOME/out] }', /not expanded/],
])('sandbox: %s is refused', (value, message) => {
  expect(() => sandboxOf(value)).toThrow(message);
});

test('where it cannot work nothing runs, and the error points to wrapper', async () => {
  const p = project({ config: { sandbox: true } });
  const refused = {
    code: 2,
    stderr: expect.stringMatching(/config.yaml:\d+: the sandbox cannot work here[^]*wrapper/),
  };
  expect(await p.run('tick')).toMatchObject(refused);
  expect(existsSync(p.state('jobs'))).toBe(false);
  if (process.platform !== 'linux') return;

  const forbidden = '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1\n';
  writeFileSync(join(p.home, 'bin/bwrap'), forbidden, { mode: 0o755 });
  expect((await p.run('tick')).stderr).toMatch(/uid map: Permission denied[^]*wrapper/);
  expect((await p.run('harness', 'test', 'drafter')).stdout).toContain('uid map');
  expect(p.calls()).toEqual([]);
});

test('by default a machine without it goes on, and init, doctor and status say so', async () => {
  const p = project();
  const notice = /run with your rights,\s+since\s+the\s+sandbox\s+cannot\s+work/;
  expect((await p.run('status')).stdout).toMatch(notice);
  expect((await p.json('status')).sandbox).toEqual({ on: false, why_not: expect.stringContaining('bubblewrap') });
  expect((await p.json('doctor', '--no-agents', '--no-checks')).findings).toContainEqual({
    check: 'sandbox',
    status: 'warn',
    message: expect.stringMatching(notice),
  });
  rmSync(join(p.root, '.orchestrator'), { recursive: true });
  expect((await p.run('init')).stdout).toMatch(notice);
});

test("outside it, setup and checks read the owner's global git config, and write their own", async () => {
  const setup = ['git config --global user.name Setup'];
  const checks = ['git var GIT_AUTHOR_IDENT | grep "^Setup <owner@example.invalid>"'];
  const p = project({ config: { setup, checks } });
  expect((await p.json('doctor', '--no-agents')).findings).toContainEqual(
    expect.objectContaining({ check: 'checks', status: 'ok' }),
  );
  expect(p.git('config', '--global', 'user.name')).toBe('Owner');
});

test('the line that is offered reads back as the same settings', () => {
  const read = ['a b', '#x', 'a,b]', '12', 'null', '~/.ssh', 'é"'];
  for (const required of [true, false]) {
    const sandbox = { required, write: ['/run/docker.sock', '$SSH_AUTH_SOCK'], read, hide: [], env: ['NPM_TOKEN'] };
    expect(parseConfig(`${START}${sandboxLine(sandbox)}\n`).sandbox).toEqual(sandbox);
  }
});

test('the search finds just what is needed', async () => {
  const all = Array.from({ length: 40 }, (_, index) => index);
  const needing = fc.asyncProperty(fc.subarray(all, { minLength: 1, maxLength: 4 }), async (needed) => {
    expect(await fewest(all, async (some) => needed.every((one) => some.includes(one)))).toEqual(needed);
  });
  await fc.assert(needing, { seed: 1 });
});
