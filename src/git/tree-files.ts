import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Files } from '../model/task.ts';
import { withTempFolder } from '../os/files.ts';
import { areIds, git, gitFailure, gitList, tryGit } from './git.ts';

export interface TreeEntry {
  path: string;
  mode: string;
  blob: string;
  size: number;
}

/** The regular files at or under `paths` in a commit. */
export async function listFiles(dir: string, commit: string, paths: string[]): Promise<TreeEntry[]> {
  const entries = await gitList(dir, ['ls-tree', '-r', '--long', '--full-tree', '-z', commit, '--', ...paths], {
    lasting: areIds(commit),
  });
  return entries.flatMap((entry) => {
    const [, mode, blob = '', size, path = ''] = /^(100\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    return mode === undefined ? [] : [{ path, mode, blob, size: Number(size) }];
  });
}

export async function readFiles(dir: string, entries: TreeEntry[]): Promise<Files> {
  const files = new Map<string, Uint8Array>();
  if (entries.length === 0) return files;
  const args = ['cat-file', '--batch'];
  const result = await tryGit(dir, args, { input: entries.map(({ blob }) => `${blob}\n`).join(''), lasting: true });
  let at = 0;
  for (const { path, size } of entries) {
    const start = result.bytes.indexOf('\n', at) + 1;
    if (result.code !== 0 || start + size > result.bytes.length) throw gitFailure(args, result);
    files.set(path, result.bytes.subarray(start, start + size));
    at = start + size + 1;
  }
  return files;
}

/** The texts of those of `paths` that are files in a commit, of up to `largest` bytes. */
export async function textsAt(
  dir: string,
  commit: string,
  paths: string[],
  largest = 2 ** 20,
): Promise<Map<string, string>> {
  const wanted = new Set(paths);
  // Too many would not fit on a command line.
  const entries = paths.length === 0 ? [] : await listFiles(dir, commit, paths.length > 200 ? ['.'] : paths);
  const small = entries.filter(({ path, size }) => wanted.has(path) && size <= largest);
  return new Map([...(await readFiles(dir, small))].map(([path, bytes]) => [path, Buffer.from(bytes).toString()]));
}

export async function readBlob(dir: string, blob: string): Promise<Buffer> {
  const args = ['cat-file', 'blob', blob];
  const result = await tryGit(dir, args);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.bytes;
}

/** The tree of `commit` with these files' contents replaced, byte for byte, and without those that are `gone`. */
export async function treeWith(dir: string, commit: string, files: Files, gone: string[] = []): Promise<string> {
  if (files.size === 0) return git(dir, ['rev-parse', `${commit}^{tree}`]);
  return editTree(dir, commit, async (env) => {
    const modes = new Map((await listFiles(dir, commit, [...files.keys()])).map(({ path, mode }) => [path, mode]));
    let input = '';
    for (const [path, bytes] of files) {
      const blob = await git(dir, ['hash-object', '-w', '--no-filters', '--stdin'], { input: Buffer.from(bytes) });
      input += `${gone.includes(path) ? '0' : (modes.get(path) ?? '100644')} ${blob}\t${path}\0`;
    }
    await git(dir, ['update-index', '-z', '--index-info'], { env, input });
  });
}

/** The tree that a folder's files would make, or that of `commit` if the folder is gone. Its own `.git` is not used. */
export async function treeOfFolder(dir: string, commit: string, folder: string): Promise<string> {
  return editTree(dir, commit, async (env) => {
    if (existsSync(folder)) await git(dir, ['add', '--all'], { env: { ...env, GIT_WORK_TREE: folder } });
  });
}

/** The tree that `edit` makes of `commit` in a throwaway index, which `env` names to git. */
export async function editTree(
  dir: string,
  commit: string,
  edit: (env: Record<string, string>) => Promise<void>,
): Promise<string> {
  return withTempFolder('index', async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await git(dir, ['read-tree', commit], { env });
    await edit(env);
    return git(dir, ['write-tree'], { env });
  });
}
