import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/store/config/config-file.ts';
import { project } from '../support/project.ts';

const START = `roadmap: ROADMAP.md
harnesses: { a: { kind: claude, model: sonnet }, b: { kind: codex, model: gpt-5 } }
roles: { implementer: a, reviewer: b }
`;
const sandboxOf = (value: string) => parseConfig(`${START}sandbox: ${value}\n`).sandbox;

test('it is on for true and for any set of keys, and a single path needs no brackets', () => {
  expect([sandboxOf('false'), sandboxOf('')]).toEqual([undefined, undefined]);
  expect(sandboxOf('true')).toEqual(sandboxOf('{}'));
  expect(sandboxOf('{ hide: ~/.aws }')).toEqual({ write: [], read: [], hide: ['~/.aws'], env: [] });
});

test.each([
  ['yes', /:4: sandbox must be true, false, or a set of paths/],
  ['[~/.aws]', /sandbox must be true, false/],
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
  rmSync(join(p.root, '.orchestrator'), { recursive: true });
  expect((await p.run('init')).stdout).not.toContain('sandbox');
});
