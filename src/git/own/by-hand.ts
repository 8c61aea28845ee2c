import { existsSync, lstatSync } from 'node:fs';
import { cp, lstat, mkdir, readFile, rename } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { unlessMissing } from '../../os/files.ts';
import { editsIn, gitOnFiles, type GitPath, gitPaths, onDisk, stage } from './files.ts';
import { readNote, writablePath, writeNote } from './git-dir.ts';
import { preparationOf } from './preparation.ts';

/** Holds the time after which a file that git does not track may be a person's. */
const BY_HAND = 'orchestrator-by-hand';

const SAVED = 'orchestrator-by-hand-files';
const AS_IT_IS = { recursive: true, verbatimSymlinks: true };

/** Notes that a person works, or has worked, in a task's folder. */
export async function noteByHand(folder: string): Promise<void> {
  if ((await readNote(folder, BY_HAND)) === undefined)
    await writeNote(folder, BY_HAND, String((await preparationOf(folder))?.at ?? 0));
}

/** Stages the conflicts that a person has resolved and not added. Returns the files that still have a conflict's markers. */
export async function stageResolved(root: string, folder: string): Promise<string[]> {
  const unmerged = (await editsIn(root, folder)).filter(({ kind }) => kind === 'unmerged');
  const marked: string[] = [];
  for (const file of unmerged) {
    const isFile = (await unlessMissing(lstat(onDisk(folder, file))))?.isFile();
    if (isFile && /^(?:<{7}|>{7}) /m.test(await readFile(onDisk(folder, file), 'latin1'))) marked.push(file.path);
  }
  if (marked.length === 0) await stage(root, folder, unmerged);
  return marked;
}

/** Where what a person wrote beside a change goes when its folder is removed. Nothing deletes it from there. */
export function keptFolder(folder: string): string {
  return join(dirname(folder), '_kept', basename(folder));
}

/** Copies a person's untracked files to where an agent's `git clean` does not reach. */
export async function saveWhatWasWritten(root: string, folder: string): Promise<void> {
  for (const file of await writtenIn(root, folder))
    await unlessMissing(cp(join(folder, file.path), await writablePath(folder, `${SAVED}/${file.path}`), AS_IT_IS));
}

/** Moves out what a person has written in the folder, with the copies of what has gone since. Returns where to. */
export async function keepWhatWasWritten(root: string, folder: string): Promise<string | undefined> {
  // A later change of the same task has a folder of the same name.
  const target = existsSync(keptFolder(folder)) ? `${keptFolder(folder)}-${Date.now()}` : keptFolder(folder);
  for (const file of await writtenIn(root, folder)) {
    const to = onDisk(target, file);
    await mkdir(to.subarray(0, Math.max(to.lastIndexOf('/', -2), to.lastIndexOf(sep, -2))), { recursive: true });
    await rename(onDisk(folder, file), to);
  }
  const saved = join(folder, '.git', SAVED);
  if (existsSync(saved)) await cp(saved, target, { ...AS_IT_IS, force: false });
  return existsSync(target) ? target : undefined;
}

/** Every untracked file that is not as `copy` and `setup` left it, if a person has been there. */
async function writtenIn(root: string, folder: string): Promise<GitPath[]> {
  const since = await readNote(folder, BY_HAND);
  if (since === undefined) return [];
  return gitPaths((await gitOnFiles(root, folder, ['ls-files', '--others', '-z'])).bytes).filter((file) => {
    const found = lstatSync(onDisk(folder, file));
    // The time of the last change, unlike that of the last write, is not carried along by `cp -p` or `mv`.
    return found.ctimeMs > Number(since) || found.isDirectory();
  });
}
