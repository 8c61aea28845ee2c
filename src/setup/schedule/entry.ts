import { existsSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname } from 'node:path';
import type { Config } from '../../config/config.ts';
import { shellWord } from '../../model/command.ts';
import { digest } from '../../model/digest.ts';
import { InputError } from '../../model/errors.ts';
import { DAY, HOUR, MINUTE } from '../../model/time.ts';
import { packagePath } from '../../os/package-files.ts';
import { pathFolders } from '../../os/paths.ts';

/** What a scheduler is to run, whichever it is. */
export interface Entry {
  /** The same for one repository every time, and safe as a file's, a unit's and a task's name. */
  name: string;
  root: string;
  /** Node, the program and its arguments. */
  argv: string[];
  /** Never a secret. */
  env: { PATH: string } & Record<string, string>;
  /** Whole minutes below an hour, whole hours from there, and at most a day. */
  interval: number;
  /** When the scheduler may end a run: well after the tick's own deadline. */
  limit: number;
}

export interface Driver {
  /** The entry's text, by file name. */
  render(entry: Entry): Promise<Record<string, string>>;
  /** Replaces an entry of the same name. Returns anything that the user should know. */
  install(entry: Entry): Promise<string | undefined>;
  /** False if there was none. */
  remove(name: string): Promise<boolean>;
  installed(name: string): Promise<boolean>;
  /** Fires it now, where the scheduler can. */
  start?(name: string): Promise<void>;
}

/** Besides PATH, what decides where git's settings, the locks and midnight are. */
const PINNED = ['HOME', 'TZ', 'ORCHESTRATOR_LOCK_DIR'];

export function entryName(root: string): string {
  return `roadmap-orchestrator-${basename(root).replace(/\W+/g, '-').slice(0, 24)}-${digest(root).slice(0, 8)}`;
}

/** Of the second entry, which `doctor --schedule` installs for a while. */
export function probeName(root: string): string {
  return `${entryName(root)}-probe`;
}

export function tickEntry(root: string, { interval, limits }: Config, args: string[] = ['tick', '--wake']): Entry {
  const folders = pathFolders()
    .filter((folder) => existsSync(folder))
    // fnm gives each shell a link of its own to Node's folder, which is gone after a restart.
    .map((folder) => (folder.includes('fnm_multishells') ? realpathSync(folder) : folder));
  const hasNode = folders.some((folder) => existsSync(`${folder}/${basename(process.execPath)}`));
  const PATH = [...folders, ...(hasNode ? [] : [dirname(process.execPath)])].join(delimiter);
  const pinned = PINNED.flatMap((name) => (process.env[name] ? [[name, process.env[name]] as const] : []));
  const env = { ...Object.fromEntries(pinned), PATH };
  const argv = [process.execPath, packagePath('dist', 'orchestrator.js'), ...args];
  const broken = [root, ...argv, ...Object.values(env)].find((word) => /\p{Cc}/u.test(word));
  if (broken !== undefined)
    throw new InputError(`${JSON.stringify(broken)} has a control character, which no scheduler takes. Rename it.`);
  const unit = interval < HOUR ? MINUTE : HOUR;
  return {
    name: entryName(root),
    root,
    argv,
    env,
    interval: Math.min(Math.max(Math.floor(interval / unit), 1) * unit, DAY),
    limit: limits.tick_timeout + 10 * MINUTE,
  };
}

/** The entry as one line of sh. The redirection is in the line, so that even a missing launcher is logged. */
export function shellLine({ root, env, argv }: Entry, quote: (word: string) => string = shellWord): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
  const command = ['/bin/sh', packagePath('scripts', 'launchers', 'launch.sh'), ...argv].map((word) => quote(word));
  const state = '.orchestrator/state';
  return `cd ${quote(root)} && command -p mkdir -p ${state} && ${[...variables, ...command].join(' ')} >>${state}/schedule.log 2>&1`;
}
