import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { TaskError } from '../model/errors.ts';
import { removeTree } from '../os/files.ts';
import { git, gitFailure, gitList, tryGit } from './git.ts';

export interface Submodule {
  name: string;
  path: string;
  url: string;
  sha: string;
  /** Its `update` is `none`, so a recursive clone leaves it out. */
  optional: boolean;
}

/** The repository that has a submodule, with its own settings. */
interface Parent {
  gitDir: string;
  settings: Map<string, string>;
}

/** The submodules of `sha`, which is checked out at `path`. */
export async function submodulesAt(path: string, gitDir: string, sha: string): Promise<Submodule[]> {
  if (!existsSync(join(path, '.gitmodules'))) return [];
  const env = { GIT_DIR: gitDir };
  const { stdout } = await tryGit(gitDir, ['config', '--blob', `${sha}:.gitmodules`, '--list', '-z'], { env });
  const listed = new Map(stdout.split('\0').map((entry) => [entry.split('\n')[0] ?? '', entry.split('\n')[1] ?? '']));
  const names = new Map(
    [...listed].flatMap(([key, value]) => {
      const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
      // The name becomes a path under .git/modules.
      return name === undefined || name.split(/[\\/]/).includes('..') ? [] : [[value, name] as const];
    }),
  );
  if (names.size === 0) return [];
  const entries = await gitList(gitDir, ['ls-tree', '--full-tree', '-z', sha, '--', ...names.keys()], { env });
  return entries.flatMap((entry) => {
    const [, commit = '', at = ''] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    const name = names.get(at);
    if (name === undefined) return [];
    const optional = listed.get(`submodule.${name}.update`) === 'none';
    return [{ name, path: at, url: listed.get(`submodule.${name}.url`) ?? '', sha: commit, optional }];
  });
}

/**
 * A git folder that has the submodule's commit: the owner's own, or else `spare`, into which it is fetched. Nothing for
 * one that the owner does without and that cannot be had, as a private one may be.
 */
export async function sourceOfSubmodule(
  submodule: Submodule,
  parent: Parent,
  spare: string,
): Promise<string | undefined> {
  const owners = join(parent.gitDir, 'modules', submodule.name);
  for (const gitDir of [owners, spare]) if (await hasCommit(gitDir, submodule.sha)) return gitDir;
  const used = existsSync(owners);
  if (submodule.optional && !used) return undefined;
  const failed = await fetchInto(spare, urlOf(submodule, parent), submodule.sha);
  if (failed === undefined) return spare;
  if (!used) return undefined;
  throw new TaskError(
    `the submodule ${submodule.path} is at ${submodule.sha}, which cannot be fetched. Push that commit (${failed.message})`,
  );
}

/** Whether the commit is there with all its files: a fetch that was killed may have left only some. */
async function hasCommit(gitDir: string, sha: string): Promise<boolean> {
  if (!existsSync(join(gitDir, 'HEAD'))) return false;
  const args = ['rev-list', '--quiet', '--objects', '--no-walk', sha];
  return (await tryGit(gitDir, args, { env: { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir } })).code === 0;
}

async function fetchInto(gitDir: string, url: string, sha: string): Promise<Error | undefined> {
  // A change can name any URL, so only the protocols that git allows a submodule are used.
  const options = { env: { GIT_DIR: gitDir, GIT_PROTOCOL_FROM_USER: '0' } };
  await removeTree(join(gitDir, 'config.lock'));
  await mkdir(gitDir, { recursive: true });
  await git(gitDir, ['init', '--quiet', '--bare', `--object-format=${sha.length === 64 ? 'sha256' : 'sha1'}`], options);
  await git(gitDir, ['config', '--', 'remote.origin.url', url], options);
  const args = ['fetch', '--quiet', '--tags', '--force', 'origin'];
  const exact = await tryGit(gitDir, [...args, `${sha}:refs/wanted`], options);
  if (exact.code === 0) return undefined;
  // Some servers only hand out what a branch names.
  await tryGit(gitDir, [...args, 'refs/heads/*:refs/heads/*'], options);
  return (await hasCommit(gitDir, sha)) ? undefined : gitFailure(args, exact);
}

/** The owner's own setting comes first. A relative URL starts at the parent's remote. */
export function urlOf({ name, url }: Submodule, { gitDir, settings }: Parent): string {
  const own = settings.get(`submodule.${name}.url`);
  if (own !== undefined || !/^\.\.?\//.test(url)) return own ?? url;
  let resolved = (settings.get('remote.origin.url') ?? join(gitDir, '..')).replace(/\/$/, '');
  for (const part of url.split('/')) {
    if (part === '..') resolved = resolved.replace(/[\\/]?[^\\/:]*$/, '');
    else if (part !== '.') resolved += resolved.endsWith(':') ? part : `/${part}`;
  }
  return resolved;
}
