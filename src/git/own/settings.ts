import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readIfPresent, removeTree } from '../../os/files.ts';
import { configText, parseSettings, type Setting } from '../config-text.ts';
import { gitList, withoutCredentials } from '../git.ts';
import { asOwner, commonDir, OWNER_FILE, writablePath, writeNote, writeRef } from './git-dir.ts';
import { BORROWED, ORIGIN, writeBareRepository } from './objects.ts';

/** The base branch's name and tip. */
export interface Base {
  name: string;
  tip: string;
  /** `tip` is a stack's start. The remote's branch lacks what is in it, so no fetch may take its place. */
  pinned?: boolean;
}

/** Included from `.git/config`, so that what `setup` or an agent sets there is kept when this is written again. */
export const SETTINGS_FILE = 'orchestrator-settings';

/** An agent's global config. It includes the owner's, and takes what `git config --global` writes. */
const GLOBAL_FILE = 'orchestrator-global';

/** Who commits, and what a file's content means. Credentials, remotes and hooks are not among them. */
const INHERITED =
  /^((user|author|committer)\.(name|email)|(filter|i18n)\..+|(diff|merge)\..+\..+|lfs\.(fetch|extension\.).+|core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|attributesfile|excludesfile|whitespace|sharedrepository))$/;

/** With the owner's own values, these would hide an agent's edits, or stop its git to ask for something. */
const FIXED: Setting[] = [
  ...['ignoreStat', 'safecrlf', 'splitIndex', 'fsmonitor'].map((key): Setting => [`core.${key}`, 'false']),
  ['core.logAllRefUpdates', 'true'],
  ['core.longpaths', 'true'],
  ['commit.gpgSign', 'false'],
  ['tag.gpgSign', 'false'],
  ['merge.verifySignatures', 'false'],
  // So that a bare `git push` gets as far as being told why not.
  ['push.default', 'current'],
  // A submodule's remote may be out of reach, and must not fail a fetch of the base.
  ['fetch.recurseSubmodules', 'false'],
  ['submodule.recurse', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

const NO_PUSH = `echo 'Nothing is pushed from here: the orchestrator publishes this work once it has passed its checks.' >&2; exit 1 #`;

/** Keeps an agent's git to its folder: from the owner's global config, and from a repository that the folder lies in. */
export function agentGitVariables(folder: string): Record<string, string> {
  return { GIT_CONFIG_GLOBAL: join(folder, '.git', GLOBAL_FILE), GIT_CEILING_DIRECTORIES: dirname(folder) };
}

/** The config as git reads it in the owner's checkout. */
export async function ownerSettings(root: string): Promise<Setting[]> {
  return parseSettings(await gitList(root, ['config', '--list', '-z'], { env: await asOwner(root) }));
}

/** Where the owner's checkout fetches from. With no remote, it is its own. */
function remoteUrl(root: string, settings: Setting[]): string {
  const urls = settings.filter(([key]) => /^remote\..+\.url$/.test(key));
  const [, url = '.'] = urls.find(([key]) => key === 'remote.origin.url') ?? urls[0] ?? [];
  return url.includes(':') || url.startsWith('~') ? url : resolve(root, url);
}

/** Makes git behave in the folder as in the owner's checkout, and tells it of the base. A submodule has none. `more` is added to its config. */
export async function writeSettings(
  root: string,
  folder: string,
  { settings, base, more }: { settings: Setting[]; base?: Base; more: Setting[] },
): Promise<void> {
  const common = await commonDir(root);
  const url = withoutCredentials(remoteUrl(root, settings));
  const origin = await writablePath(folder, ORIGIN);
  const closed = (remote: string): Setting[] => [
    [`remote.${remote}.pushurl`, '.'],
    [`remote.${remote}.receivepack`, NO_PUSH],
  ];
  const partial = settings.some(([key]) => /^(remote\..+\.promisor|extensions\.partialclone)$/.test(key));
  const promisor: Setting[] = [
    ['remote.promisor.url', url],
    ['remote.promisor.promisor', 'true'],
    ['remote.promisor.partialclonefilter', 'blob:none'],
    ['remote.promisor.skipFetchAll', 'true'],
    ...closed('promisor'),
  ];
  const inherited = settings.flatMap(([key, value]): Setting[] => {
    if (key === 'lfs.storage') return [[key, resolve(common, value)]];
    return INHERITED.test(key) ? [[key, value]] : [];
  });
  const own = [...inherited, ...FIXED, ...closed('origin'), ...(partial ? promisor : []), ...more];
  if (!base) own.push(['remote.origin.url', url], ['remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*']);
  else {
    own.push(...fetching(origin, base));
    const reach = settings.filter(([key]) => key === 'core.sshcommand');
    await writeOrigin(folder, base, [...reach, ['remote.origin.url', url], ...(partial ? promisor : [])]);
  }
  await writeNote(folder, SETTINGS_FILE, configText(own));
  await writeNote(folder, GLOBAL_FILE, ownGlobalConfig());
  await writeNote(folder, OWNER_FILE, root);
  for (const name of ['info/attributes', 'info/exclude']) {
    const text = await readIfPresent(join(common, name));
    // What an agent has excluded stays excluded.
    if (text !== undefined && !(name === 'info/exclude' && existsSync(join(folder, '.git', name))))
      await writeNote(folder, name, text);
  }
}

/** The text of a global config that reads as the owner's does, and takes what is written to it. */
export function ownGlobalConfig(): string {
  return configText(globalFiles().map((path) => ['include.path', path]));
}

/** Git expands `~` as it reads, so a test that an agent runs with a home of its own gets that home's config. */
function globalFiles(): string[] {
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
  return GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : [`${XDG_CONFIG_HOME || '~/.config'}/git/config`, '~/.gitconfig'];
}

/** A fetch first tries to bring `origin` up to date. In a sandbox or offline, it gives the base as last seen. */
function fetching(origin: string, { name, pinned }: Base): Setting[] {
  const ref = `refs/heads/${name}`;
  const refresh = `GIT_TERMINAL_PROMPT=0 git --git-dir=${quoted(origin)} fetch --quiet --no-auto-gc origin ${quoted(`+${ref}:${ref}`)}`;
  const notice = `echo 'The remote is out of reach. This is the base as the orchestrator last fetched it.' >&2`;
  return [
    ['remote.origin.url', origin],
    ['remote.origin.fetch', `+${ref}:refs/remotes/origin/${name}`],
    [
      'remote.origin.uploadpack',
      `${pinned ? '' : `${refresh} </dev/null >/dev/null 2>&1 || ${notice}; `}git upload-pack`,
    ],
    [`branch.${name}.remote`, 'origin'],
    [`branch.${name}.merge`, ref],
  ];
}

async function writeOrigin(folder: string, { name, tip }: Base, settings: Setting[]): Promise<void> {
  const origin = await writablePath(folder, ORIGIN);
  await removeTree(origin);
  await writeBareRepository(origin, tip, [`../../${BORROWED}`], configText([['core.bare', 'true'], ...settings]));
  const shallow = await readIfPresent(join(folder, '.git', 'shallow'));
  if (shallow) await writeNote(folder, `${ORIGIN}/shallow`, shallow.trimEnd());
  await writeNote(folder, `${ORIGIN}/HEAD`, `ref: refs/heads/${name}`);
  await writeNote(folder, `${ORIGIN}/refs/heads/${name}`, tip);
  await writeRef(folder, `refs/remotes/origin/${name}`, tip);
  await writeRef(folder, 'refs/remotes/origin/HEAD', `ref: refs/remotes/origin/${name}`);
}

/** Git gives these commands to `sh`, also on Windows. */
function quoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
