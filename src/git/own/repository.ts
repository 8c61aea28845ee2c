import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../../model/digest.ts';
import { short } from '../../model/text/text.ts';
import { MINUTE } from '../../model/time.ts';
import { removeTree } from '../../os/files.ts';
import { waitForLock } from '../../os/locks/lock.ts';
import { configText, type Setting } from '../config-text.ts';
import { withoutCredentials } from '../git.ts';
import { sourceOfSubmodule, type Submodule, submodulesAt, urlOf } from '../submodules.ts';
import { editsIn, gitOnFiles, stagedIn } from './files.ts';
import { commonDir, isOwnRepository, PLACED, readHead, readNote, readRef, writeNote, writeRef } from './git-dir.ts';
import { BORROWED, lendObjects, writeBareRepository } from './objects.ts';
import { parkedIn } from './parked.ts';
import { type Base, ownerSettings, SETTINGS_FILE, writeSettings } from './settings.ts';

/**
 * Makes `folder` a repository of its own whose files are those of `sha`, with HEAD detached there. It needs nothing
 * outside itself afterwards.
 */
export async function checkOut(root: string, folder: string, sha: string, base?: Base): Promise<void> {
  if (!(await isOwnRepository(folder))) await initRepository(folder, sha);
  await gitOnFiles(root, folder, ['read-tree', '--reset', '-u', sha]);
  await writeRef(folder, 'HEAD', sha);
  // Objects are lent after the files are written, which fetches what a partial clone or LFS lacked.
  await refresh(root, folder, sha, base);
  await writeNote(folder, PLACED, sha);
}

/** An empty repository. `sha` is any object id of the owner's. */
export async function initRepository(folder: string, sha: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await writeBareRepository(
    join(folder, '.git'),
    sha,
    [`../${BORROWED}`],
    configText([['include.path', SETTINGS_FILE]]),
  );
}

/** Brings up to date a repository's objects, its settings, what it knows of the base, and the submodules of `sha`. */
export async function refresh(root: string, folder: string, sha: string, base?: Base): Promise<void> {
  const [settings] = await Promise.all([ownerSettings(root), lendObjects(root, folder)]);
  const parent = { gitDir: await commonDir(root), settings: new Map(settings) };
  const more = (await submodulesAt(folder, parent.gitDir, sha))
    .filter(({ optional }) => !optional)
    .map((submodule): Setting => [`submodule.${submodule.name}.url`, withoutCredentials(urlOf(submodule, parent))]);
  const renewsBase = base && (await readHead(folder)).branch !== base.name;
  if (renewsBase) await keepCommitsOn(root, folder, base.name, sha);
  await writeSettings(root, folder, { settings, base, more });
  if (renewsBase) await writeRef(folder, `refs/heads/${base.name}`, base.tip);
  await placeSubmodules(root, folder, sha);
}

/** Gives what somebody has committed on the folder's base branch a branch of its own, before that follows the base again. */
async function keepCommitsOn(root: string, folder: string, base: string, head: string): Promise<void> {
  if ((await readRef(folder, `refs/heads/${base}`)) === (await readRef(folder, `refs/remotes/origin/${base}`))) return;
  const parked = (await parkedIn(root, folder, head)).find(({ name }) => name === base);
  if (parked) await writeRef(folder, `refs/heads/${base}-${short(parked.commit)}`, parked.commit);
}

/** Checks out the submodules of `sha`. One that somebody has worked in is left as it is. */
export async function placeSubmodules(root: string, folder: string, sha: string): Promise<void> {
  for (const submodule of await submodulesAt(folder, await commonDir(root), sha)) {
    const inner = join(folder, submodule.path);
    const [placed, { commit }] = await Promise.all([readNote(inner, PLACED), readHead(inner)]);
    if (commit === submodule.sha && placed !== undefined) {
      await writeNote(inner, PLACED, commit);
      continue;
    }
    // Without the note it is the agent's own clone, or else one whose making was cut short.
    const ours = placed !== undefined || existsSync(join(inner, '.git', BORROWED));
    if (placed === undefined ? commit !== undefined && !ours : commit !== placed) continue;
    const source = await sourceOf(root, submodule);
    if (source === undefined || (placed !== undefined && (await hasEdits(source, inner, placed)))) continue;
    if (placed === undefined) await removeTree(join(inner, '.git'));
    await checkOut(source, inner, submodule.sha);
  }
}

/** The submodules of `sha` that the orchestrator has checked out in the folder, each with the repository it came from. */
export async function placedSubmodules(
  root: string,
  folder: string,
  sha: string,
): Promise<Array<Submodule & { folder: string; source: string }>> {
  const common = await commonDir(root);
  return (await submodulesAt(folder, common, sha)).flatMap((submodule) => {
    const inner = join(folder, submodule.path);
    const source = [join(common, 'modules', submodule.name), spareFor(common, submodule)].find((path) =>
      existsSync(path),
    );
    return source !== undefined && existsSync(join(inner, '.git', PLACED))
      ? { ...submodule, folder: inner, source }
      : [];
  });
}

/** Whether the files or the index differ from a commit. */
export async function hasEdits(root: string, folder: string, commit: string): Promise<boolean> {
  return (await editsIn(root, folder)).length > 0 || (await stagedIn(root, folder, commit)).length > 0;
}

async function sourceOf(root: string, submodule: Submodule): Promise<string | undefined> {
  const gitDir = await commonDir(root);
  const spare = spareFor(gitDir, submodule);
  // Tasks that start together would each fetch into it.
  const release = await waitForLock(
    `${spare}-lock`,
    { purpose: 'fetching a submodule' },
    AbortSignal.timeout(30 * MINUTE),
  );
  if (!release) throw new Error(`another job has been fetching the submodule ${submodule.path} for half an hour`);
  return sourceOfSubmodule(submodule, { gitDir, settings: new Map(await ownerSettings(root)) }, spare).finally(release);
}

function spareFor(common: string, { name }: Submodule): string {
  return join(common, 'orchestrator-modules', digest(name));
}
