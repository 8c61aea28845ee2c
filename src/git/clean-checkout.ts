import { copyFile, cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { digest } from '../model/digest.ts';
import { removeTree, unlessMissing } from '../os/files.ts';
import { configText, parseSettings, type Setting } from './config-text.ts';
import { EVERY_FILE, git, gitList, withoutCredentials } from './git.ts';
import { writeBareRepository } from './own/objects.ts';
import { sourceOfSubmodule, submodulesAt } from './submodules.ts';

/**
 * A folder that is set to one commit after another. Whatever runs there may write anywhere in it, so git is never run
 * with its `.git`: the files are written by the repository that they come from, with an index that is kept outside.
 */
export interface CleanCheckout {
  path: string;
  /** The folder for its indexes, and for submodule commits that the owner lacks. */
  records: string;
}

export interface Move {
  /** The git folder of the repository that has the commit. */
  gitDir: string;
  sha: string;
  /** Branches for the checkout's own `.git`, as full ref names with their commits. */
  refs?: Record<string, string>;
}

/** What a `git status` or a `git describe` among the checks needs in order to answer as in the owner's checkout. */
const SHARED_SETTINGS =
  /^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)|filter\..+|user\.(name|email)|remote\..+\.url)$/;

/** The folders of the submodules that are checked out, each with the git folder that has its commit. */
export type Submodules = Array<[folder: string, gitDir: string]>;

/** Writes the files that differ from `sha`, in submodules too. Untracked files stay, unless they are in the way. */
export async function moveCheckout(checkout: CleanCheckout, move: Move, within = ''): Promise<Submodules> {
  const { gitDir, sha } = move;
  const path = join(checkout.path, within);
  const index = indexOf(checkout, within);
  await Promise.all([path, checkout.records].map((folder) => mkdir(folder, { recursive: true })));
  // Only the checkout's one user ever takes this lock.
  await rm(`${index}.lock`, { force: true });
  await removeTree(join(path, '.git'));

  const [settings] = await Promise.all([
    settingsOf(gitDir),
    gitOnCheckout(checkout, [within, gitDir], ['read-tree', '--reset', '-u', sha]),
  ]);
  await writeRepository(join(path, '.git'), move, index, settings);

  const submodules: Submodules = [];
  for (const submodule of await submodulesAt(path, gitDir, sha)) {
    const inner = posix.join(within, submodule.path);
    const spare = join(checkout.records, `module-${digest(inner)}`);
    const source = await sourceOfSubmodule(submodule, { gitDir, settings }, spare);
    if (source === undefined) continue;
    submodules.push([inner, source], ...(await moveCheckout(checkout, { gitDir: source, sha: submodule.sha }, inner)));
  }
  return submodules;
}

/** All that git does not track, ignored or not. A folder with no tracked file stands for all that is in it. */
export function untrackedOf(checkout: CleanCheckout, gitDir: string, submodules: Submodules = []): Promise<string[]> {
  return filesOf(checkout, [['', gitDir], ...submodules], ['--others', '--directory']);
}

/** The tracked files that have been edited or deleted since the move. */
export function modifiedIn(checkout: CleanCheckout, gitDir: string): Promise<string[]> {
  return filesOf(checkout, [['', gitDir]], ['--modified']);
}

async function filesOf(checkout: CleanCheckout, repositories: Submodules, flags: string[]): Promise<string[]> {
  const lists = repositories.map(async (repository) => {
    const paths = await gitOnCheckout(checkout, repository, ['ls-files', '-z', ...flags]);
    return paths.map((path) => posix.join(repository[0], path).replace(/\/$/, ''));
  });
  return (await Promise.all(lists)).flat();
}

function gitOnCheckout(
  checkout: CleanCheckout,
  [within, gitDir]: Submodules[number],
  args: string[],
): Promise<string[]> {
  const path = join(checkout.path, within);
  const env = {
    GIT_DIR: gitDir,
    GIT_WORK_TREE: path,
    GIT_INDEX_FILE: indexOf(checkout, within),
    GIT_LFS_SKIP_SMUDGE: '0',
  };
  return gitList(path, [...EVERY_FILE, ...args], { env });
}

function indexOf({ records }: CleanCheckout, within: string): string {
  return join(records, `index-${digest(within)}`);
}

async function settingsOf(gitDir: string): Promise<Map<string, string>> {
  return new Map(parseSettings(await gitList(gitDir, ['config', '--file', 'config', '--includes', '--list', '-z'])));
}

/** A repository for the checks' own git commands. It borrows objects, knows the tags, and cannot push. */
async function writeRepository(own: string, move: Move, index: string, settings: Map<string, string>): Promise<void> {
  const { gitDir, sha, refs = {} } = move;
  const tags = await git(gitDir, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags'], {
    env: { GIT_DIR: gitDir },
  });
  const packed = [...Object.entries(refs).map(([name, commit]) => `${commit} ${name}`), ...tags.split('\n')];
  await writeBareRepository(own, sha, [join(gitDir, 'objects')], configFor(settings));
  for (const folder of ['info', 'hooks']) await mkdir(join(own, folder), { recursive: true });
  await Promise.all([
    writeFile(join(own, 'HEAD'), `${sha}\n`),
    writeFile(join(own, 'packed-refs'), packed.map((line) => line && `${line}\n`).join('')),
    cp(index, join(own, 'index'), { preserveTimestamps: true }),
    ...['shallow', 'info/exclude'].map((name) => unlessMissing(copyFile(join(gitDir, name), join(own, name)))),
  ]);
}

function configFor(settings: Map<string, string>): string {
  const shared = [...settings].filter(([key]) => SHARED_SETTINGS.test(key));
  const entries = shared.flatMap(([key, value]): Setting[] => {
    const remote = /^remote\.(.+)\.url$/.exec(key)?.[1];
    if (remote === undefined) return [[key, value]];
    return [
      [key, withoutCredentials(value)],
      [`remote.${remote}.fetch`, `+refs/heads/*:refs/remotes/${remote}/*`],
      [`remote.${remote}.pushurl`, 'checks-do-not-push'],
    ];
  });
  return configText(entries);
}
