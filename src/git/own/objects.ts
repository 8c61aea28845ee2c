import { constants, existsSync, linkSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { copyFile, readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { codeOf } from '../../model/errors.ts';
import { listIfPresent, readIfPresent, renameFirmly, unlessMissing, withTempFolder } from '../../os/files.ts';
import { tryLock } from '../../os/locks/lock.ts';
import { git, tryGit } from '../git.ts';
import { asOwner, commonDir, writablePath, writeNote } from './git-dir.ts';

/** The folder in `.git` that has the owner's objects. Git reads it as an alternate, and so never repacks it. */
export const BORROWED = 'borrowed';

/** What `origin` is: a repository inside `.git` that has the base and no other branch. */
export const ORIGIN = 'origin';

const FAN = /^[0-9a-f]{2}$/;
/** Loose objects lie in up to 256 folders, so this many of those stand for about 30 objects. */
const MANY_FANS = 28;
const LOOSE = /^[0-9a-f]{38,}$/;
const PACKED = /^\w+-[0-9a-f]+\.(pack|idx|promisor)$/;
const LFS_OBJECT = /^[0-9a-f]{64}$/;
/**
 * On Windows, all links to a file share its locks. While one is being removed, git cannot open another, and calls that
 * object corrupt or missing. So git's files are copied there, up to a size at which that would cost too much.
 */
const COPIED_UP_TO = process.platform === 'win32' ? 64 * 2 ** 20 : 0;

/**
 * Gives the folder every object that the owner's repository has, as hard links. They take no space, and unlike a path
 * to the owner's store they outlive a `git gc` there, a move of it, and a sandbox that hides it.
 */
export async function lendObjects(root: string, folder: string): Promise<void> {
  const common = await commonDir(root);
  const [from, to] = [join(common, 'objects'), dirname(await writablePath(folder, `${BORROWED}/info`))];
  // A repack that runs meanwhile writes its pack before it deletes anything, so a second look finds what went missing.
  for (let whole = false, looks = 0; !whole && looks < 5; looks++) {
    const loose = (await listIfPresent(from)).filter((name) => FAN.test(name));
    const linked = await Promise.all(loose.map((fan) => share(join(from, fan), join(to, fan), LOOSE)));
    whole = (await share(join(from, 'pack'), join(to, 'pack'), PACKED)) && !linked.includes(false);
  }

  const references = (await readIfPresent(join(from, 'info', 'alternates')))?.match(/^[^#\r\n].*/gm);
  if (references)
    await writeNote(folder, `${BORROWED}/info/alternates`, references.map((path) => resolve(from, path)).join('\n'));
  const shallow = await readIfPresent(join(common, 'shallow'));
  if (shallow) await writeNote(folder, 'shallow', shallow.trimEnd());
  await shareLfs(common, join(folder, '.git'));
}

/**
 * Packs the owner's loose objects once there are many, since each is a link to make and remove in every new folder. Git
 * would do so itself, but only at some 7,000. Nothing is dropped, large packs are left alone, and a failure costs only time.
 */
export async function packLooseObjects(root: string): Promise<void> {
  const common = await commonDir(root);
  if ((await listIfPresent(join(common, 'objects'))).filter((name) => FAN.test(name)).length < MANY_FANS) return;
  if ((await tryGit(root, ['config', '--type=int', 'gc.auto'], { env: await asOwner(root) })).stdout.trim() === '0')
    return;
  const release = await tryLock(join(common, 'orchestrator-packing'), { purpose: 'packing loose objects' });
  if (!release) return;
  const args = ['repack', '-d', '-l', '-n', '-q', '--geometric=2', '--no-write-bitmap-index'];
  await tryGit(root, args, { env: await asOwner(root) }).finally(release);
}

/** The environment in which the owner's git also reads the objects that only the folder has, and adds to those. */
export async function withOwnObjects(root: string, folder: string): Promise<Record<string, string>> {
  if (!(await hasObjects(join(folder, '.git', 'objects')))) return {};
  return {
    GIT_OBJECT_DIRECTORY: join(folder, '.git', 'objects'),
    // Quoted, since a path may hold the character that separates them.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(await commonDir(root), 'objects')),
  };
}

/** Brings commits that were made or fetched in the folder into the owner's repository, with their LFS objects. It moves no ref. */
export async function fetchOut(root: string, folder: string, commits: string[]): Promise<void> {
  const stores: string[] = [];
  for (const store of [join(folder, '.git', 'objects'), join(folder, '.git', ORIGIN, 'objects')])
    if (await hasObjects(store)) stores.push(store);
  if (stores.length === 0) return;
  const common = await commonDir(root);
  // The fetch reads a repository that has the folder's objects and nothing else of it: no config, hooks or grafts.
  await withTempFolder('fetch', async (source) => {
    await writeBareRepository(source, commits[0] ?? '', [...stores, join(common, 'objects')]);
    const shallow = await readIfPresent(join(common, 'shallow'));
    if (shallow) writeFileSync(join(source, 'shallow'), shallow);
    const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
    await git(root, ['-c', 'protocol.version=2', 'fetch', ...flags, source, ...commits], {
      env: { ...(await asOwner(root)), GIT_ALLOW_PROTOCOL: 'file' },
    });
  });
  await shareLfs(join(folder, '.git'), common);
}

/** What `git init --bare` makes, with no process. `sha` is any object id, for its length. */
export async function writeBareRepository(path: string, sha: string, stores: string[], config = ''): Promise<void> {
  for (const name of ['refs', 'objects/info', 'objects/pack']) mkdirSync(join(path, name), { recursive: true });
  const format = sha.length === 64 ? '1\n[extensions]\n\tobjectFormat = sha256' : '0';
  writeFileSync(join(path, 'config'), `[core]\n\trepositoryFormatVersion = ${format}\n${config}`);
  writeFileSync(join(path, 'objects', 'info', 'alternates'), stores.map((store) => `${store}\n`).join(''));
  writeFileSync(join(path, 'HEAD'), 'ref: refs/heads/none\n');
}

async function hasObjects(store: string): Promise<boolean> {
  return (
    (await listIfPresent(store)).some((name) => FAN.test(name)) || (await listIfPresent(join(store, 'pack'))).length > 0
  );
}

async function shareLfs(fromGitDir: string, toGitDir: string): Promise<void> {
  const [from, to] = [join(fromGitDir, 'lfs', 'objects'), join(toGitDir, 'lfs', 'objects')];
  if (!existsSync(from)) return;
  const paths = (await unlessMissing(readdir(from, { recursive: true }))) ?? [];
  for (const fan of paths.filter((path) => /^\w\w[\\/]\w\w$/.test(path)))
    await share(join(from, fan), join(to, fan), LFS_OBJECT);
}

/** These files are named by their content and never change. False if one went before it could be linked. */
async function share(from: string, to: string, kind: RegExp): Promise<boolean> {
  const lacking = (await listIfPresent(from)).filter((name) => kind.test(name) && !existsSync(join(to, name)));
  if (lacking.length > 0) mkdirSync(to, { recursive: true });
  const copiedUpTo = kind === LFS_OBJECT ? 0 : COPIED_UP_TO;
  const linked = await Promise.all(
    lacking.map((name) => unlessMissing(linkOrCopy(join(from, name), join(to, name), copiedUpTo))),
  );
  return !linked.includes(undefined);
}

async function linkOrCopy(from: string, to: string, copiedUpTo: number): Promise<true> {
  if (copiedUpTo > 0 && statSync(from).size <= copiedUpTo) return copy(from, to);
  try {
    linkSync(from, to);
  } catch (error) {
    // Another disk, or one that has no hard links.
    if (codeOf(error) !== 'EEXIST') return copy(from, to);
  }
  return true;
}

async function copy(from: string, to: string): Promise<true> {
  const draft = `${to}.${process.pid}.tmp`;
  await copyFile(from, draft, constants.COPYFILE_FICLONE);
  await renameFirmly(draft, to);
  return true;
}
