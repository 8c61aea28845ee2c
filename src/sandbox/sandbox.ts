import { existsSync, realpathSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Config } from '../config/config.ts';
import { type SandboxConfig, SSH_AGENT } from '../config/sandbox.ts';
import { worktreesFolder } from '../git/checkout.ts';
import { commonDir } from '../git/own/git-dir.ts';
import type { SandboxFolders } from '../model/agent.ts';
import type { Command } from '../model/command.ts';
import { makeLocksRoot } from '../os/locks/machine-lock.ts';
import { configuredPath, findProgram, isFile, pathFolders } from '../os/paths.ts';
import { borrowedObjects } from './borrowed-objects.ts';
import { bubblewrap } from './bubblewrap.ts';
import { type Access, isWithin, type Mount, mountsFor, type Rule } from './mounts.ts';
import { CACHES, CREDENTIALS, LOGINS, PACKAGE_STATE, pathOf, SETTINGS } from './places.ts';
import { withoutTokens } from './without-tokens.ts';

/** One program that is to run in the sandbox. */
export interface Occupant extends SandboxFolders {
  /** The owner's checkout. */
  root: string;
  /** Its own checkout. */
  cwd: string;
  /** Its environment, which says where its tools keep their state. */
  env: NodeJS.ProcessEnv;
  /** The places of an agent program's own state. */
  state?: string[];
  /** What it runs. */
  commands?: Command[];
  /** A harness's own words, whose files are shown wherever they are. */
  named?: string[];
}

/** An absolute path in a shell line, unless output is sent to it. */
const NAMED_PATH = /(?<!>\s*|[\w/.])\/[^\s'";&|)]+/g;

type Settings = Pick<Config, 'sandbox' | 'env_file'> & Partial<Pick<Config, 'siblings'>>;

/** The arguments that go before a program to run it in the sandbox. Nothing if the config has none. */
export async function sandboxWrapper(
  { sandbox, env_file, siblings }: Settings,
  occupant: Occupant,
): Promise<string[] | undefined> {
  return sandbox && bubblewrap(await sandboxMounts({ sandbox, env_file, siblings }, occupant), occupant.cwd);
}

/** Whatever these do not name can be read, and not written. */
export async function sandboxMounts(
  { sandbox, env_file, siblings = [] }: Settings & { sandbox: SandboxConfig },
  occupant: Occupant,
): Promise<Mount[]> {
  const { root, cwd, temp, writable, readable = [] } = occupant;
  const configured = (paths: string[]): string[] => listedPaths(root, paths);
  const state = await stateOf(occupant);
  const hidden = configured(sandbox.hide);
  const named = filesNamed(occupant).filter((path) => !hidden.some((folder) => isWithin(path, folder)));
  const isWritable = (path: string): boolean =>
    [...state, ...configured(sandbox.write), cwd, ...writable].some((folder) => isWithin(path, folder));
  for (const folder of [temp, ...writable]) await mkdir(folder, { recursive: true });
  // A hidden file reads as empty. One that could not be read would stop its program, as ~/.gitconfig does git.
  const empty = `${temp}.empty`;
  await writeFile(empty, '');
  const mounts = mountsFor([
    ...rules('read', keptInSight(occupant)),
    ...rules('write', state),
    ...rules(
      'read',
      state.flatMap((folder) => SETTINGS.map((name) => join(folder, name))),
    ),
    ...(await withoutTokens(temp)),
    ...rules('hide', [
      ...(await ownersFolders(root)),
      ...secretsFrom(occupant),
      ...configured(env_file ? [env_file] : []),
    ]),
    ...['/tmp', '/var/tmp'].map((path): Rule => ({ path, access: 'write', source: temp })),
    ...rules('read', [...named.filter((path) => !isWritable(path)), ...configured(sandbox.read)]),
    ...rules(
      'read',
      siblings.map((path) => join(cwd, path)),
    ),
    ...configured(sandbox.write).map((path): Rule => ({ path, access: 'write', source: sandbox.copies?.[path] })),
    ...rules('hide', hidden),
    ...rules('read', [...readable, ...(await borrowedObjects(cwd))]),
    // Codex's own sandbox looks for /tmp under its other name too. The last lets `orchestrator lock` work.
    ...rules('write', [cwd, temp, ...writable, await makeLocksRoot()]),
  ]);
  return mounts.map((mount) => (mount.access === 'hide' && !mount.folder ? { ...mount, source: empty } : mount));
}

/** The paths that one of the config's lists stands for. */
export function listedPaths(root: string, listed: string[]): string[] {
  return listed.flatMap((path) =>
    path === SSH_AGENT ? (pathOf(path, process.env) ?? []) : configuredPath(root, path),
  );
}

function secretsFrom({ env, state = [] }: Occupant): string[] {
  const own = state.flatMap((place) => pathOf(place, env) ?? []);
  const logins = LOGINS.flatMap((place) => pathOf(place, process.env) ?? []);
  const docker = /^unix:\/\/(.+)/.exec(process.env.DOCKER_HOST ?? '')?.[1] ?? [];
  return [
    CREDENTIALS.flatMap((place) => pathOf(place, process.env) ?? []),
    docker,
    logins.filter((login) => !own.some((path) => isWithin(login, path) || isWithin(path, login))),
  ].flat();
}

/** A harness's program and the files that it is given. One that is installed in the checkout comes with its packages. */
function filesNamed({ root, named = [] }: Occupant): string[] {
  const paths = named.flatMap((word) => [
    word,
    ...(word.match(NAMED_PATH) ?? []),
    ...(/^[\w.-]+$/.test(word) ? [findProgram(word) ?? ''] : []),
  ]);
  const files = paths.filter((path) => path.startsWith('/') && !/^\/(proc|sys|dev)\//.test(path) && isFile(path));
  return [...files, ...files.map((file) => realpathSync(file))].map((file) => {
    if (!isWithin(file, root)) return file;
    const environment = dirname(dirname(file));
    if (environment !== root && existsSync(join(environment, 'pyvenv.cfg'))) return environment;
    const packages = file.indexOf('/node_modules/', root.length);
    return packages < 0 ? file : join(file.slice(0, packages), 'node_modules');
  });
}

function rules(access: Access, paths: string[]): Rule[] {
  return paths.map((path) => ({ path, access }));
}

/** The owner's checkout, the other tasks' folders, and the main checkout if the owner's is a linked worktree. */
async function ownersFolders(root: string): Promise<string[]> {
  const own = [root, worktreesFolder(root)];
  if (statSync(join(root, '.git'), { throwIfNoEntry: false })?.isFile() !== true) return own;
  const common = await commonDir(root);
  return [...own, basename(common) === '.git' ? dirname(common) : common];
}

/** A folder is made where it is missing, as on a new machine, since nothing inside the sandbox could make it. */
async function stateOf({ env, state = [] }: Occupant): Promise<string[]> {
  const installed = Object.entries(PACKAGE_STATE).flatMap(([program, places]) => (findProgram(program) ? places : []));
  const needed = new Set([CACHES, ...installed, ...state]);
  const paths: string[] = [];
  for (const place of [...Object.values(PACKAGE_STATE).flat(), CACHES, ...state]) {
    const path = pathOf(place, env);
    if (path === undefined) continue;
    if (place.endsWith('/') && needed.has(place))
      await mkdir(path, { recursive: true, mode: 0o700 }).catch(() => undefined);
    paths.push(path);
  }
  return paths;
}

/** What a program needs of the folders that are replaced or hidden for their sockets: /tmp, and the user's in /run. */
function keptInSight({ root, commands = [] }: Occupant): string[] {
  const words = commands.flatMap((command) =>
    typeof command === 'string' ? (command.match(NAMED_PATH) ?? []) : command,
  );
  const files = words.filter((word) => /^(\/var)?\/tmp\//.test(word) && isFile(word));
  const needed = [root, homedir(), process.execPath, ...pathFolders(), ...files];
  return [
    ...needed.flatMap((path) => /^(\/var)?\/tmp\/[^/]+/.exec(path)?.[0] ?? []),
    // fnm, for one, puts Node there.
    ...pathFolders().filter((folder) => isWithin(folder, process.env.XDG_RUNTIME_DIR ?? '/run/user')),
  ];
}
