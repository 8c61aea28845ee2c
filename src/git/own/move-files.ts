import { lstat, rm } from 'node:fs/promises';
import { messageOf } from '../../model/errors.ts';
import { unlessMissing } from '../../os/files.ts';
import { changedPaths, resolveRef } from '../commits.ts';
import { tryGit } from '../git.ts';
import { editsIn, gitOnFiles, type GitPath, onDisk, restore, stagedIn, updateIndex } from './files.ts';
import { readNote, removeNote, writeNote } from './git-dir.ts';
import { withOwnObjects } from './objects.ts';

/**
 * A move that is killed leaves some files moved, which git then takes for edits. So its two ends are noted first, until
 * HEAD has followed.
 */
export const MOVING = 'orchestrator-moving';

/** Takes the files and the index from one commit or tree to another. It fails rather than overwrite an edit. */
export async function moveFiles(root: string, folder: string, from: string, to: string): Promise<void> {
  const env = await withOwnObjects(root, folder);
  const move = (): Promise<unknown> => gitOnFiles(root, folder, ['read-tree', '-m', '-u', from, to], { env });
  await writeNote(folder, MOVING, `${from} ${to}`);
  // A file that was only touched counts as edited until the index has been refreshed.
  await move().catch(async () => {
    await gitOnFiles(root, folder, ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'], { env });
    await move().catch(async (error: unknown) => {
      // It looks before it writes, so this refusal has moved nothing.
      if (/would be (overwritten|removed)|not uptodate/.test(messageOf(error))) await removeNote(folder, MOVING);
      throw error;
    });
  });
}

/** Puts back the files of a move that was cut short, if HEAD is still where that began. */
export async function undoHalfMove(root: string, folder: string, head: string | undefined): Promise<void> {
  const [from, to] = (await readNote(folder, MOVING))?.split(' ') ?? [];
  if (from === undefined || to === undefined) return;
  if (from === head && (await resolveRef(root, from)) && (await tryGit(root, ['cat-file', '-e', to])).code === 0) {
    const moving = new Set(await changedPaths(root, from, to));
    const differing = [...(await editsIn(root, folder)), ...(await stagedIn(root, folder, from))];
    for (const file of differing) {
      if (moving.delete(file.path) && (await holdsNoEdit(root, folder, file, to)))
        await putBack(root, folder, file, from);
    }
  }
  await removeNote(folder, MOVING);
}

async function putBack(root: string, folder: string, file: GitPath, commit: string): Promise<void> {
  if ((await objectAt(root, commit, file)) !== '') return restore(root, folder, commit, [file]);
  await updateIndex(root, folder, ['--force-remove'], [file]);
  await rm(onDisk(folder, file), { force: true });
}

/** git deletes a file, creates it empty and then fills it. Anything else in it is somebody's work. */
async function holdsNoEdit(root: string, folder: string, file: GitPath, target: string): Promise<boolean> {
  const found = await unlessMissing(lstat(onDisk(folder, file)));
  if (found?.isDirectory()) return false;
  if (!found?.size) return true;
  const has = await gitOnFiles(root, folder, ['hash-object', '--', file.path]).catch(() => undefined);
  return has?.stdout === (await objectAt(root, target, file));
}

async function objectAt(root: string, commit: string, { path }: GitPath): Promise<string> {
  return (await tryGit(root, ['rev-parse', '--quiet', '--verify', `${commit}:${path}`])).stdout;
}
