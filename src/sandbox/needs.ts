import { existsSync, lstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { cp, mkdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, extname, join, relative } from 'node:path';
import type { Config } from '../config/config.ts';
import { type SandboxConfig, SSH_AGENT } from '../config/sandbox.ts';
import { worktreesFolder } from '../git/checkout.ts';
import { conceals, isWithin, type Mount, mountAt, realPath } from './mounts.ts';
import { sandboxMounts } from './sandbox.ts';

// Finds out by trial what a program that fails in the sandbox lacks there. Its output only says where to look first.

/** Runs the program with these settings. Gives its output if it fails. It must run nothing that is unreviewed. */
export type Trial = (sandbox: SandboxConfig) => Promise<string | undefined>;

export interface Failing {
  root: string;
  config: Pick<Config, 'env_file'> & { sandbox: SandboxConfig };
  output: string;
  /** The variables that were kept from it. */
  withheld?: string[];
  /** An agent program's own state. */
  state?: string[];
  /** A folder for the search's own files. */
  scratch: string;
}

interface Grant {
  key: 'write' | 'read' | 'env';
  value: string;
}

/** Each failure may name one more path. */
const ROUNDS = 5;
const LARGEST_COPY = { entries: 3000, bytes: 50e6 };
const PATH_IN_TEXT = /(?<=['"`‘])\/[^'"`’\n]+(?=['"`’])|(?<![\w.~])\/[\w.][^\s'"`’:;,()[\]]*/g;
const DEVICES = /^(nvidia.*|dri|kfd|kvm|fuse)$/;

/** The settings with the least added that lets it pass. Nothing if the sandbox is not the cause. */
export async function findNeeds(failing: Failing, trial: Trial): Promise<SandboxConfig | undefined> {
  const { root, config, scratch, state, withheld = [] } = failing;
  const cwd = join(scratch, 'cwd');
  const mounts = await sandboxMounts(config, { root, cwd, state, temp: cwd, writable: [], env: process.env });
  const standing = [...withheld.map((value): Grant => ({ key: 'env', value })), ...hiddenPlaces(root, mounts)];
  const named: Grant[] = [];
  const copies: Record<string, string> = {};
  const made: string[] = [];
  const attempt = (grants: Grant[]): Promise<string | undefined> =>
    trial({ ...granting(config.sandbox, grants, (path) => path), copies });
  let needs: Grant[] = [];

  try {
    let output: string | undefined = failing.output;
    for (let round = 0; output !== undefined; round++) {
      const before = named.length;
      for (const grant of pathsNamed(output, failing, mounts)) {
        if (named.some(({ key, value }) => key === grant.key && value === grant.value)) continue;
        if (grant.key === 'write' && !(await prepareCopy(grant.value, scratch, copies, made))) continue;
        named.push(grant);
      }
      if (round === ROUNDS || named.length + (round === 0 ? standing.length : 0) === before) return undefined;
      output = await attempt([...named, ...standing]);
    }
    const passes = async (grants: Grant[]): Promise<boolean> => (await attempt(grants)) === undefined;
    // Before, so that a flake is not searched for, and after, since a flake may have misled the search.
    if (await passes([])) return undefined;
    const least = await fewest([...named, ...standing], passes);
    if (await passes([])) return undefined;
    needs = least;
    return granting(config.sandbox, needs, (path) => asWritten(root, path));
  } finally {
    const unneeded = made.filter((path) => !needs.some(({ value }) => value === path));
    for (const path of unneeded) await (isFolderName(path) ? rmdir(path) : rm(path)).catch(() => undefined);
  }
}

/** A subset that passes and can spare nothing, given that all pass and none fail. It prefers the earlier ones. */
export async function fewest<T>(all: T[], passes: (some: T[]) => Promise<boolean>): Promise<T[]> {
  const kept: T[] = [];
  for (let rest = all; rest.length > 0 && (kept.length === 0 || !(await passes(kept)));) {
    let [failing, passing] = [0, rest.length];
    while (passing - failing > 1) {
      // A failure is quick and a pass is slow, so the count grows from the front.
      const count = Math.min(2 * failing + 1, Math.floor((failing + passing) / 2));
      if (await passes([...kept, ...rest.slice(0, count)])) passing = count;
      else failing = count;
    }
    kept.unshift(...rest.slice(passing - 1, passing));
    rest = rest.slice(0, passing - 1);
  }
  return kept;
}

function granting(sandbox: SandboxConfig, grants: Grant[], written: (path: string) => string): SandboxConfig {
  const given = (key: Grant['key']): string[] => grants.filter((one) => one.key === key).map(({ value }) => value);
  return {
    ...sandbox,
    write: [...new Set([...sandbox.write, ...given('write').map(written)])],
    read: [...new Set([...sandbox.read, ...given('read').map(written)])],
    env: [...sandbox.env, ...given('env')],
  };
}

function asWritten(root: string, path: string): string {
  if (path === realOr(process.env.SSH_AUTH_SOCK ?? '/')) return SSH_AGENT;
  if (isWithin(path, root)) return relative(root, path);
  return isWithin(path, realOr(homedir())) ? `~/${relative(realOr(homedir()), path)}` : path;
}

/** Each hidden place, to be read, and each hidden socket and device. The checkout is offered entry by entry. */
function hiddenPlaces(root: string, mounts: Mount[]): Grant[] {
  const hidden = mounts
    .filter(({ access, folder, path, source }) => access === 'hide' || (!folder && source !== path))
    .map(({ path }) => path);
  const others = hidden.filter((path) => path !== root && path !== realOr(worktreesFolder(root)));
  const sockets = others.flatMap((path) => [path, ...entriesOf(path), ...entriesOf(path).flatMap(entriesOf)]);
  const devices = entriesOf('/dev').filter((path) => DEVICES.test(relative('/dev', path)));
  const checkout = entriesOf(root).filter((path) => path !== join(root, '.git'));
  return [
    ...[...sockets.filter((path) => statOf(path)?.isSocket()), ...devices].map((value): Grant => ({
      key: 'write',
      value,
    })),
    ...[...others, ...checkout].map((value): Grant => ({ key: 'read', value })),
  ];
}

/** What would bring each path in the output within reach. */
function pathsNamed(output: string, { root, scratch }: Failing, mounts: Mount[]): Grant[] {
  const home = realOr(homedir());
  const paths = new Set((output.match(PATH_IN_TEXT) ?? []).map((path) => realOr(join(path.replace(/\.$/, '')))));
  const tooWide = (path: string): boolean =>
    path === '/var/tmp' || ['/tmp', root, home, scratch].some((folder) => isWithin(folder, path));
  return [...paths].slice(-40).flatMap((path): Grant[] => {
    const mount = mountAt(mounts, path);
    const unseen = conceals(mount);
    if (mount?.access === 'write' && !unseen) return [];
    if (/^\/(proc|sys|dev|usr|bin|lib|etc)\b/.test(path) || isWithin(path, realOr(worktreesFolder(root)))) return [];
    if (statOf(path)?.isSocket()) return unseen ? [{ key: 'write', value: path }] : [];
    // A program keeps its state in one folder of the home, and one path in it is only the first that it tried.
    const inHome = isWithin(path, home) && !isWithin(path, root);
    const top = inHome ? /^(\.config\/|\.local\/\w+\/)?[^/]+/.exec(relative(home, path))?.[0] : undefined;
    const places = [top === undefined ? [] : join(home, top), dirname(path), path]
      .flat()
      .filter((one) => !tooWide(one));
    const seen = unseen && existsSync(path) ? places.slice(0, 1) : [];
    const writable = places.filter((place) => existsSync(place) || (inHome && existsSync(dirname(place))));
    return [
      ...seen.map((value): Grant => ({ key: 'read', value })),
      ...writable
        .filter(isSmall)
        .slice(0, 1)
        .map((value): Grant => ({ key: 'write', value })),
    ];
  });
}

/** A trial writes to a copy, so that it harms nothing. A missing path is made, since nothing else can be mounted. */
async function prepareCopy(
  path: string,
  scratch: string,
  copies: Record<string, string>,
  made: string[],
): Promise<boolean> {
  if (statOf(path)?.isSocket()) return true;
  const copy = join(scratch, `copy-${Object.keys(copies).length}`);
  try {
    if (!existsSync(path)) {
      await (isFolderName(path) ? mkdir(path, { mode: 0o700 }) : writeFile(path, '', { flag: 'wx', mode: 0o600 }));
      made.push(path);
    }
    await cp(path, copy, { recursive: true, verbatimSymlinks: true, filter: (one) => !isSpecial(lstatSync(one)) });
    copies[path] = copy;
    return existsSync(copy);
  } catch {
    await rm(copy, { recursive: true, force: true });
    return false;
  }
}

function isFolderName(path: string): boolean {
  return extname(path) === '';
}

function isSpecial(stats: Stats): boolean {
  return !stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink();
}

function isSmall(top: string): boolean {
  const paths = [top];
  let bytes = 0;
  for (const path of paths) {
    const stats = statOf(path, lstatSync);
    bytes += stats?.size ?? 0;
    if (stats?.isDirectory()) paths.push(...entriesOf(path).slice(0, LARGEST_COPY.entries));
    if (paths.length > LARGEST_COPY.entries || bytes > LARGEST_COPY.bytes) return false;
  }
  return true;
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function statOf(path: string, look: (path: string) => Stats = statSync): Stats | undefined {
  try {
    return look(path);
  } catch {
    return undefined;
  }
}

function realOr(path: string): string {
  return realPath(path) ?? path;
}
