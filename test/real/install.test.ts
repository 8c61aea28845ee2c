import { cpSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { isolatedEnv } from '../support/project.ts';
import { tempDir } from '../support/temp.ts';

const ROOT = resolve(import.meta.dirname, '../..');

/** A repository of the working tree as it is now, with nothing installed or built. */
async function published() {
  const home = tempDir();
  const source = join(home, 'roadmap-orchestrator');
  const env = isolatedEnv(home);
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
  });
  for (const path of stdout.split('\0').filter(Boolean)) cpSync(join(ROOT, path), join(source, path));
  for (const args of [['init'], ['add', '--all'], ['commit', '--message', 'All']])
    await execa('git', args, { cwd: source, env });
  const npm = (cwd: string, ...args: string[]) =>
    execa('npm', args, { cwd, env: { npm_config_prefer_offline: 'true' } });
  // Only npm gets this machine's environment. The command gets a PATH with no agent on it.
  const run = (command: string, cwd: string, ...args: string[]) => execa(command, args, { cwd, env, extendEnv: false });
  return { home, source, url: `git+${pathToFileURL(source).href}`, npm, run };
}

/** It mends a test that cannot fail, a BLOCK and a conflict, runs the hardware gate, asks its owner, and mends what its tester finds. */
function expectWholeDemo({ stdout }: { stdout: string }) {
  const shown = [
    'scripted stand-in',
    'the new tests cannot fail',
    'BLOCK: only 0',
    'resolving a conflict',
    'hardware PASS',
    'T4 needs its owner',
    'new task: A tip of 15% prints NaN',
    'The goal was accepted at',
    '6 of 6 tasks done',
    '## Shipped today',
  ];
  expect(shown.filter((part) => !stdout.includes(part))).toEqual([]);
  expect(stdout).toMatch(/git log\n\w+ fix-1: .*\n\w+ T5: Explain how to use it\n/);
}

test('npm start runs the demo in a fresh clone, and its packed tarball runs it when installed globally', async () => {
  const { home, source, npm, run } = await published();
  expect((await npm(source, 'start')).stdout).toContain('6 of 6 tasks done');
  const dry = await npm(source, 'run', '--silent', 'tick', '--', '--dry-run', '--json');
  expect(JSON.parse(dry.stdout)).toMatchObject({
    dry_run: true,
    plan: { dispatch: [expect.any(String), expect.any(String)] },
  });

  // Packed as the README says, with nothing run or installed before.
  for (const made of ['node_modules', 'dist']) rmSync(join(source, made), { recursive: true });
  await npm(source, 'pack');
  const tarball = readdirSync(source).find((name) => name.endsWith('.tgz'));
  await npm(source, 'install', '--global', '--prefix', join(home, 'global'), `./${tarball}`);
  const command = join(home, 'global', process.platform === 'win32' ? '' : 'bin', 'orchestrator');
  expectWholeDemo(await run(command, home, 'demo'));
});

test('the demo runs when installed from a git URL', async () => {
  const { home, url, npm, run } = await published();
  const user = join(home, 'user');
  mkdirSync(user);
  await npm(user, 'install', '--prefix', user, url);
  expectWholeDemo(await run(join(user, 'node_modules/.bin/orchestrator'), user, 'demo'));
});
