import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { execa } from 'execa';
import type { project } from '../../support/project.ts';

type Project = ReturnType<typeof project>;

export const MODULES = resolve('node_modules/.cache/commit-tools/node_modules');

const PROGRAMS = ['ssh-keygen', 'git-lfs', 'npm', 'npx', 'ln', 'dirname', 'basename', 'tr', 'wc', 'expr'];
const locate = (name: string) =>
  process.env.PATH.split(delimiter)
    .map((dir) => join(dir, name))
    .find((path) => existsSync(path));

export const toolsInstalled = existsSync(join(MODULES, '.bin', 'commitlint')) && PROGRAMS.every(locate);

/** Puts what a strict repository needs on a project's PATH. */
export function addTools(p: Project) {
  for (const name of PROGRAMS)
    if (!existsSync(join(p.home, 'bin', name))) symlinkSync(locate(name), join(p.home, 'bin', name));
  Object.assign(p.env, { npm_config_offline: 'true', npm_config_update_notifier: 'false' });
}

export function makeKey(path: string, passphrase = '') {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-C', '', '-f', path]);
  return path;
}

export function signWith(p: Project, key: string, allowedSigners: string) {
  const settings = { 'gpg.format': 'ssh', 'user.signingKey': key, 'gpg.ssh.allowedSignersFile': allowedSigners };
  for (const [name, value] of Object.entries({ ...settings, 'commit.gpgSign': 'true' }))
    p.git('config', '--global', name, value);
}

/** Runs one of the pinned tools. Gives its output if it fails, and nothing if it passes. */
export async function complaint(p: Project, cwd: string, [tool, ...args]: string[], input = '') {
  const options = { cwd, env: p.env, extendEnv: false, reject: false, all: true, input } as const;
  const { exitCode, all } = await execa(join(MODULES, '.bin', tool), args, options);
  return exitCode === 0 ? '' : `exit ${exitCode}: ${all}`;
}
