import { lstat, readFile, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Config } from '../../config/config.ts';
import type { Sides } from '../../git/commits.ts';
import { readBlob } from '../../git/tree-files.ts';
import { type Command, showCommand } from '../../model/command.ts';
import { matcher } from '../../model/path-kinds.ts';
import { oneLine, someOf } from '../../model/text/text.ts';
import { usefulLines } from '../../model/text/useful-lines.ts';
import { unlessMissing } from '../../os/files.ts';
import type { JobContext } from '../context.ts';
import { runCommand } from './run-command.ts';

/** A file that a command writes, and so is never merged line by line. */
export interface LockFile {
  path: string;
  command: Command;
  /** Where the command runs, from the repository's top. */
  folder: string;
  /** The names of the files that it is made from. Absent for one of the owner's own. */
  manifest?: RegExp;
  /** Its versions, once it has conflicted. */
  sides?: Sides;
}

const NPM = 'npm install --package-lock-only --ignore-scripts --no-audit --no-fund';
const POETRY = 'poetry lock';

/** Each command adds what the manifests ask for to the versions that are already locked. */
const KNOWN = new Map<string, [command: string, manifest: RegExp]>([
  ['package-lock.json', [NPM, /^package\.json$/]],
  ['npm-shrinkwrap.json', [NPM, /^package\.json$/]],
  ['pnpm-lock.yaml', ['pnpm install --lockfile-only --ignore-scripts', /^(package\.json|pnpm-workspace\.yaml)$/]],
  ['yarn.lock', ['yarn install', /^package\.json$/]],
  ['bun.lock', ['bun install --lockfile-only --ignore-scripts', /^package\.json$/]],
  ['Cargo.lock', ['cargo update --workspace', /^Cargo\.toml$/]],
  ['go.sum', ['go mod tidy', /^go\.mod$/]],
  ['uv.lock', ['uv lock', /^pyproject\.toml$/]],
  ['poetry.lock', [POETRY, /^pyproject\.toml$/]],
  ['Gemfile.lock', ['bundle lock', /^Gemfile$|\.gemspec$/]],
]);

export function lockFileAt(path: string, { merge }: Config): LockFile | undefined {
  const [, own] = Object.entries(merge.regenerate).find(([glob]) => matcher([glob])(path)) ?? [];
  if (own !== undefined) return { path, command: own, folder: '.' };
  const [command, manifest] = KNOWN.get(posix.basename(path)) ?? [];
  return command === undefined ? undefined : { path, command, manifest, folder: posix.dirname(path) };
}

/** A change that edits a lock file and no manifest has upgraded something, which regenerating would undo. */
export function followsFrom({ manifest, folder }: LockFile, changed: string[]): boolean {
  const inFolder = changed.filter((path) => folder === '.' || path.startsWith(`${folder}/`));
  return !manifest || inFolder.some((path) => manifest.test(posix.basename(path)));
}

/**
 * Runs the lock file's command in the checkout at `top`, which has the incoming version. If that undoes an upgrade of
 * the change's, it starts again from the change's version. Returns why it failed, if it did.
 */
export async function regenerate(context: JobContext, top: string, lock: LockFile): Promise<string | undefined> {
  const file = join(top, lock.path);
  const fault = await runTool(context, top, lock);
  const { ancestor, ours, theirs } = lock.sides ?? {};
  if (fault !== undefined || ancestor === undefined || ours === undefined || theirs === undefined) return fault;
  // The change may have made it a link, which a write would follow.
  const isFile = async (): Promise<boolean> => (await unlessMissing(lstat(file)))?.isFile() === true;
  const undone = async (side: string): Promise<string[]> => {
    const [before, after] = await Promise.all([readBlob(context.root, ancestor), readBlob(context.root, side)]);
    return (await isFile()) ? undoneUpgrades(String(before), String(after), await readFile(file, 'utf8')) : [];
  };
  const lost = await undone(ours);
  if (lost.length === 0) return undefined;

  context.log.heading(`that undid an upgrade in ${lock.path}, so it starts again from the change's version`);
  await writeFile(file, await readBlob(context.root, ours));
  const ran = (await runTool(context, top, lock)) === undefined;
  if (ran && (await undone(ours)).length + (await undone(theirs)).length === 0) return undefined;
  if (await isFile()) await writeFile(file, await readBlob(context.root, theirs));
  return `regenerating ${lock.path} undoes an upgrade that this change made. Make it again with the tool, so that these lines are back: ${oneLine(someOf(lost), 400)}`;
}

/** The lines that `after` has in place of like ones of `before`, where `merged` has gone back to the old ones. */
function undoneUpgrades(before: string, after: string, merged: string): string[] {
  const linesOf = (text: string): Set<string> => new Set(text.split('\n').map((line) => line.trim().replace(/,$/, '')));
  const [old, upgraded, now] = [linesOf(before), linesOf(after), linesOf(merged)];
  const withoutVersion = (line: string): string => line.replace(/[\w+/=]{40,}|\d+(\.\d+)+(-[a-z]+\.?\d+)?/g, '#');
  const back = new Set([...old].filter((line) => !upgraded.has(line) && now.has(line)).map(withoutVersion));
  return [...upgraded].filter((line) => !old.has(line) && !now.has(line) && back.has(withoutVersion(line)));
}

async function runTool(context: JobContext, top: string, lock: LockFile): Promise<string | undefined> {
  const place = { cwd: join(top, lock.folder), env: {} };
  // Poetry 1 upgrades every package without this flag, and Poetry 2 refuses it.
  const isOldPoetry =
    lock.command === POETRY && /version 1\./.test((await runCommand(context, 'poetry --version', place)).stdout);
  const command = isOldPoetry ? `${POETRY} --no-update` : lock.command;
  const { exitCode, output } = await runCommand(context, command, place);
  if (exitCode === 0) return undefined;
  return `${lock.path} could not be regenerated by ${showCommand(command)}: ${usefulLines(output)}. Set its command in merge.regenerate`;
}
