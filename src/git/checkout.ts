import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { InputError } from '../model/errors.ts';
import { gitFailure, tryGit } from './git.ts';
import { type Checkout, remoteDefaultBranch, sharedRef } from './remote.ts';

/** The owner's checkout that `dir` is in, or that the task worktree it is in belongs to. */
export async function findCheckout(dir: string): Promise<Checkout> {
  if (!existsSync(dir)) throw new InputError(`${dir} does not exist. Give -C the folder of your repository.`);
  const args = ['rev-parse', '--show-toplevel', '--git-common-dir'];
  const [found, remotes] = await Promise.all([
    tryGit(dir, args),
    tryGit(dir, ['config', '--get-regexp', String.raw`^remote\..*\.url$`]),
  ]);
  if (/not a git repository|must be run in a work tree/.test(found.stderr)) {
    throw new InputError(
      `${resolve(dir)} is not a git repository. Run this in your project's checkout, or name it with -C.`,
    );
  }
  if (found.code !== 0) throw gitFailure(args, found);

  const [top = '', common = ''] = found.stdout.split(/\r?\n/).map((path) => resolve(dir, path));
  const root = dirname(top) === worktreesFolder(dirname(common)) ? dirname(common) : top;
  const all = [...remotes.stdout.matchAll(/^remote\.(.+?)\.url (.+?)\r?$/gm)].map(([, name = '', url = '']) => ({
    name,
    url,
  }));
  return { root, remote: all.find(({ name }) => name === 'origin') ?? all[0] };
}

export function worktreesFolder(root: string): string {
  return `${root}.worktrees`;
}

/** The remote's default branch. The branch that is checked out comes last, since the owner may be on any. */
export async function defaultBase(checkout: Checkout): Promise<string> {
  const { root, remote } = checkout;
  const prefix = sharedRef(checkout, '');
  const usual = ['HEAD', 'main', 'master', 'trunk'].map((name) => prefix + name);
  const { stdout } = await tryGit(root, ['for-each-ref', '--format=%(refname) %(symref)', ...usual]);
  const refs = new Map(stdout.split('\n').map((line) => [line.split(' ')[0], line.split(' ')[1]]));
  const named = refs.get(`${prefix}HEAD`)?.slice(prefix.length);
  if (named) return named;

  const asked = remote && (await remoteDefaultBranch(checkout).catch(() => undefined));
  const known = usual.find((ref) => refs.has(ref))?.slice(prefix.length);
  return asked ?? known ?? ((await tryGit(root, ['branch', '--show-current'])).stdout.trim() || 'main');
}
