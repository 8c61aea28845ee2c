import { lstat, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessMissing } from '../../os/files.ts';
import type { MergedTree } from '../commits.ts';
import { tryGit } from '../git.ts';
import { gitOnFiles, gitPath } from '../own/files.ts';
import { readRef, removeNote, writeNote } from '../own/git-dir.ts';
import { moveFiles, MOVING } from '../own/move-files.ts';
import { lendObjects, withOwnObjects } from '../own/objects.ts';

/** The commit that is being merged in a task's folder, if one is. */
export async function mergeUnderWay(folder: string): Promise<string | undefined> {
  return readRef(folder, 'MERGE_HEAD');
}

/** Leaves the folder, which is at `head`, as `git merge onto` would if that came to `merged`. */
export async function openMerge(
  root: string,
  folder: string,
  { head, onto, merged }: { head: string; onto: string; merged: MergedTree },
): Promise<void> {
  const { bytes } = await tryGit(root, ['merge-tree', '--write-tree', '--no-messages', '-z', head, onto]);
  const stages = [...bytes.toString('latin1').matchAll(/\0(\d+ \w+ \d)\t([^\0]+)/g)].filter(([, , name = '']) =>
    merged.conflicts.includes(gitPath(name).path),
  );
  const cleared = stages.map(([, , name]) => `0 ${'0'.repeat(head.length)}\t${name}\0`);
  const input = [...cleared, ...stages.map(([, entry, name]) => `${entry}\t${name}\0`)].join('');
  await moveFiles(root, folder, head, merged.tree);
  await gitOnFiles(root, folder, ['update-index', '-z', '--index-info'], { input: Buffer.from(input, 'latin1') });
  await lendObjects(root, folder);
  await writeNote(folder, 'MERGE_MSG', `Merge ${onto}`);
  await writeNote(folder, 'MERGE_HEAD', onto);
  await removeNote(folder, MOVING);
  for (const path of merged.conflicts) await nameSides(join(folder, path), onto);
}

/** A merge that was made away from the folder labels both sides with bare ids, some of them of throwaway commits. */
async function nameSides(path: string, onto: string): Promise<void> {
  if (!(await unlessMissing(lstat(path)))?.isFile()) return;
  const text = await readFile(path, 'latin1');
  const named = text
    .replace(/^(<{7,}) [0-9a-f]{40,64}/gm, '$1 HEAD')
    .replace(/^(>{7,}) [0-9a-f]{40,64}/gm, `$1 ${onto} (MERGE_HEAD)`);
  if (named !== text) await writeFile(path, named, 'latin1');
}

/** As `git merge --abort`, in a folder whose HEAD is at `head`. */
export async function abortMerge(root: string, folder: string, head: string): Promise<void> {
  await gitOnFiles(root, folder, ['read-tree', '--reset', '-u', head], { env: await withOwnObjects(root, folder) });
  await removeNote(folder, 'MERGE_HEAD');
}
