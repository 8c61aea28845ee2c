import { createHash } from 'node:crypto';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { listFiles, readFiles, type TreeEntry } from '../git/tree-files.ts';
import { InputError } from '../model/errors.ts';
import type { FileSource } from '../config/sources.ts';
import type { Files } from '../model/task.ts';
import { unlessMissing } from '../os/files.ts';
import { MAX_FILE_BYTES } from '../roadmap/limits.ts';
import { isRoadmapFile, wantedPaths } from '../roadmap/paths.ts';

/** The roadmap's files as a commit has them. */
export async function roadmapFilesAt(root: string, commit: string, sources: FileSource[]): Promise<Files> {
  return readFiles(root, await entriesAt(root, commit, sources));
}

/** Whether a commit's roadmap is exactly these files. They are compared by blob id, so the commit's need not be read. */
export async function roadmapEquals(
  root: string,
  commit: string,
  sources: FileSource[],
  files: Files,
): Promise<boolean> {
  const entries = await entriesAt(root, commit, sources);
  return entries.length === files.size && entries.every((entry) => hasContent(entry, files.get(entry.path)));
}

function hasContent({ blob }: TreeEntry, bytes: Uint8Array | undefined): boolean {
  const hash = createHash(blob.length === 64 ? 'sha256' : 'sha1');
  return bytes !== undefined && hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === blob;
}

async function entriesAt(root: string, commit: string, sources: FileSource[]): Promise<TreeEntry[]> {
  const wanted = wantedPaths(sources);
  const inside = wanted.filter((path) => !path.startsWith('../') && !posix.isAbsolute(path)).map((path) => path || '.');
  const entries = inside.length === 0 ? [] : await listFiles(root, commit, inside);
  return worthLoading(entries, wanted);
}

/** The roadmap's files as they are on disk, under `dir`. */
export async function roadmapFilesIn(dir: string, sources: FileSource[]): Promise<Files> {
  const wanted = wantedPaths(sources);
  const entries: Array<{ path: string; size: number }> = [];
  for (const top of wanted) {
    const isFolder = (await unlessMissing(stat(resolve(dir, top))))?.isDirectory();
    const names = isFolder ? await readdir(resolve(dir, top), { recursive: true }) : [''];
    for (const name of names.sort()) {
      const file = await unlessMissing(stat(join(resolve(dir, top), name)));
      if (file?.isFile()) entries.push({ path: posix.join(top, name.replaceAll('\\', '/')), size: file.size });
    }
  }
  const files = new Map<string, Uint8Array>();
  for (const { path } of worthLoading(entries, wanted)) files.set(path, await readFile(resolve(dir, path)));
  return files;
}

function worthLoading<Entry extends { path: string; size: number }>(entries: Entry[], wanted: string[]): Entry[] {
  const kept = entries.filter(({ path }) => wanted.includes(path) || isRoadmapFile(path));
  const large = kept.find(({ size }) => size > MAX_FILE_BYTES);
  if (!large) return kept;
  const limit = Math.round(MAX_FILE_BYTES / 2 ** 20);
  throw new InputError(
    `${large.path}:1: the file is larger than ${limit} MB. Split it, or move finished tasks out of it.`,
  );
}
