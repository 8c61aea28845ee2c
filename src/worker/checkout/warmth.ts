// What a room keeps from one run to the next: what `setup` made, and what `checks_keep` names.
import { join } from 'node:path';
import { modifiedIn, untrackedOf } from '../../git/clean-checkout.ts';
import { changedPaths, mergeBase } from '../../git/commits.ts';
import { git, tryGit } from '../../git/git.ts';
import { commonDir } from '../../git/own/git-dir.ts';
import type { Command } from '../../model/command.ts';
import { digest } from '../../model/digest.ts';
import type { CheckResult } from '../../model/job.ts';
import { matcher } from '../../model/path-kinds.ts';
import { readJsonIfWhole, writeAtomic } from '../../os/files.ts';
import type { JobContext } from '../context.ts';
import { type CleanRoom, noteContents } from './clean-room.ts';
import { listedPaths } from './copy-listed.ts';
import { type Place, runChecks } from './run-command.ts';
import { type Listing, listUntracked, sweep, type Untracked } from './sweep.ts';

/** The files that the installers at the start of `setup` made, or those that all of `setup` made. */
type Layer = 'installed' | 'set-up';

/**
 * How far the output of earlier commits is trusted.
 * - `never`: only installed dependencies stay.
 * - `unless-deleted`: the same, if the commit's history has deleted or renamed a file that it may have been built from.
 * - `always`: for a mixed tree, which is evidence of no pass.
 */
export type Reuse = 'never' | 'unless-deleted' | 'always';

/**
 * Recorded in place of the commit that was set up, if its installer rewrote tracked files. Skipping the installer would
 * then test another tree, so it runs again, over the dependencies that are there.
 */
const NO_COMMIT = '';

/** Commands that only fetch what manifests name. Any other may read any file, and so runs for every commit. */
const INSTALLER =
  /^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?|bundle( install)?|go mod download|cargo fetch|mix deps\.get)( --?[\w=-]+)*$/;

const MANIFEST =
  /(^|\/)([^/]*[.-]lock(\.\w+|b)?|package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|nvmrc|tool-versions)|Gemfile|[^/]*\.(gemspec|patch|tgz)|go\.(mod|sum|work)|Cargo\.toml|mix\.exs|pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*\.txt)$/;

/** Removes what earlier runs made and must not stay. True if the dependencies are still installed, so no installer need run. */
export async function clearRoom(
  context: JobContext,
  room: CleanRoom,
  entries: string[],
  reuse: Reuse,
): Promise<boolean> {
  const { root, spec } = context;
  const { setup, checks_keep } = spec.config;
  const { sha = '', setUp } = room.contents ?? {};
  const installers = installersOf(setup);
  const known = setUp?.key === digest(setup) ? setUp : undefined;
  const sameNeeds = known !== undefined && known.sha !== NO_COMMIT && (await sameManifests(root, known.sha, sha));
  const onlyFetches = installers.length > 0 && !(await installsOwnCode(root, sha));
  const builds = checks_keep.length > 0 || (setup.length > 0 && !(onlyFetches && installers.length === setup.length));
  const stale = builds && (await mayBeStale(context, room, reuse));
  if (stale && entries.length > 0) context.log.heading('what was built from earlier commits is removed');

  const layers: Layer[] = [];
  const installed = sameNeeds && onlyFetches;
  // An installer removes a dependency that has gone, which another command may not. And one that runs again must not
  // find the other commands' output, which would be listed as its own.
  if (installers.length < setup.length && (installers.length > 0 ? installed : sameNeeds) && !stale)
    layers.push('set-up');
  if (known && installers.length > 0 && (onlyFetches || !stale)) layers.push('installed');
  const untracked = untrackedIn(context, room, entries);
  const keep = checks_keep.length > 0 && !stale;
  if (known) await noteContents(room, { setUp: undefined });
  let intact = false;
  for (const layer of layers) {
    const listing = await readListing(room, layer);
    intact = listing !== undefined && (await sweep(untracked, listing, keep));
    if (intact) break;
  }
  if (!intact) await sweep(untracked, new Map(), keep);
  // Deletions are not checked for a mixed tree, so they still count for the next commit.
  if (builds && (reuse !== 'always' || room.contents?.since === undefined))
    await noteContents(room, { since: await mergeBase(root, sha, spec.job.base), ...(stale && { lostFiles: false }) });
  return intact && installed;
}

/** Runs `setup`, and notes what it made. Returns the command that failed, if one did. */
export async function setUpRoom(
  context: JobContext,
  room: CleanRoom,
  place: Place,
  installed: boolean,
): Promise<CheckResult[]> {
  const { setup } = context.spec.config;
  if (setup.length === 0) return [];
  const installers = installersOf(setup);
  const steps = [
    ['installed', installed ? [] : installers],
    ['set-up', setup.slice(installers.length)],
  ] as const;
  let sha = room.contents?.sha ?? NO_COMMIT;
  for (const [layer, commands] of steps.filter(([, some]) => some.length > 0)) {
    const failed = (await runChecks(context, 'check', [...commands], place)).filter(({ pass }) => !pass);
    if (failed.length > 0) return failed;
    const gitDir = await commonDir(context.root);
    if (layer === 'installed' && (await modifiedIn(room, gitDir)).length > 0) sha = NO_COMMIT;
    const entries = await untrackedOf(room, gitDir, room.contents?.submodules);
    const listing = await listUntracked(untrackedIn(context, room, entries));
    await writeAtomic(listingFile(room, layer), JSON.stringify([...listing]));
  }
  await noteContents(room, { setUp: { sha, key: digest(setup) } });
  return [];
}

/** The commands that `setup` begins with and that only install. */
function installersOf(setup: Command[]): Command[] {
  const other = setup.findIndex(
    (command) => !INSTALLER.test(typeof command === 'string' ? command.trim() : command.join(' ')),
  );
  return other < 0 ? setup : setup.slice(0, other);
}

/** Whether both commits name the same dependencies. */
async function sameManifests(root: string, from: string, to: string): Promise<boolean> {
  const changed = from === to ? [] : await changedPaths(root, from, to).catch(() => undefined);
  return changed !== undefined && !changed.some((path) => MANIFEST.test(path));
}

/** Whether an installer runs the project's own scripts, or copies its own packages, and so may read any file. */
async function installsOwnCode(root: string, sha: string): Promise<boolean> {
  const scripts = String.raw`"(pre|post)?(install|prepare)"[[:space:]]*:|"(file|link|portal):`;
  const args = ['grep', '--quiet', '--text', '-E', scripts, sha, '--', 'package.json', '*/package.json'];
  return (await tryGit(root, args, { env: { GIT_LITERAL_PATHSPECS: '0' } })).code !== 1;
}

async function mayBeStale({ root }: JobContext, { contents }: CleanRoom, reuse: Reuse): Promise<boolean> {
  if (reuse !== 'unless-deleted') return reuse === 'never';
  if (contents?.since === undefined) return true;
  if (!contents.lostFiles) return false;
  // A file that is only missing because it was another task's is not one that this commit can have been written for.
  const range = `${contents.since}..${contents.sha}`;
  return (await git(root, ['log', '-1', '--format=%H', '--no-renames', '--diff-filter=D', range])) !== '';
}

function untrackedIn({ root, spec: { config } }: JobContext, room: CleanRoom, entries: string[]): Untracked {
  return { room: room.path, entries, isKept: matcher(config.checks_keep), copy: { paths: listedPaths(config), root } };
}

async function readListing(room: CleanRoom, layer: Layer): Promise<Listing | undefined> {
  const entries = await readJsonIfWhole<Array<[string, string]>>(listingFile(room, layer));
  return entries && new Map(entries);
}

function listingFile({ records }: CleanRoom, layer: Layer): string {
  return join(records, `${layer}.json`);
}
