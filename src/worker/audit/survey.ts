import { join, posix } from 'node:path';
import type { AuditConfig } from '../../config/audit.ts';
import { gitList } from '../../git/git.ts';
import { textsAt } from '../../git/tree-files.ts';
import { showCommand } from '../../model/command.ts';
import { proofsOf } from '../checkout/check-commit.ts';
import type { JobContext } from '../context.ts';
import { chooseFaults, type Fault } from './faults.ts';
import { type FileKind, fileKinds } from './layouts.ts';
import { hasTestSettings, type Restored, scriptsIn, withBaseSettings } from './manifests.ts';
import { type FilePatch, patchBetween } from './patch.ts';
import { type Reach, reachOf } from './reach.ts';
import { isAboutTesting, isJudge, isShellScript, judgesOf, programsOf, recipesOf } from './scripts.ts';
import { skipsOfOldTests } from './skips.ts';

/** A change's files, sorted by what they are to the audit. */
export interface Survey {
  kindOf: (path: string) => FileKind;
  wholePatch: FilePatch[];
  /** Without the roadmap's files. */
  patch: FilePatch[];
  /** The tests that the base has, and that the change edits, moves or deletes. */
  editedTests: FilePatch[];
  addedTests: FilePatch[];
  /** Those of the edited tests that have nothing left in them. */
  emptied: string[];
  /** The files that gain a marker which skips a test that the base has. */
  skips: string[];
  /** The files that it changes of those that say how tests are run, manifests aside. */
  settings: string[];
  /** The manifests whose scripts or test sections it changes. */
  manifests: Map<string, Restored>;
  /** Those of the settings that only the hardware command runs. */
  hardwareScripts: string[];
  /** The other programs and recipes that it changes, of those that the hardware command or a proof reaches. */
  reached: string[];
  source: string[];
  /** Those to plant. */
  faults: Fault[];
  /** Whether it changes what the tests run against: source, dependencies or the build. */
  changesProduct: boolean;
}

export interface Subject {
  root: string;
  base: string;
  sha: string;
  /** The paths that count as the change's own. */
  files: string[];
  audit: AuditConfig;
  checks: string[];
  proofs: string[];
  hardware?: string;
}

const LARGEST_BLANK = 100;

/** `files` are the change's own, which the roadmap's are not. */
export function surveyChange(context: JobContext, base: string, sha: string, files: string[]): Promise<Survey> {
  const { audit, checks, hardware } = context.spec.config;
  const commands = {
    checks: checks.map(showCommand),
    proofs: proofsOf(context),
    hardware: hardware && showCommand(hardware.command),
  };
  return surveyBetween(
    { root: context.root, base, sha, files, audit, ...commands },
    join(context.folder.path, 'patch'),
  );
}

/** Reads the change, with `patchFile` to hold its patch meanwhile. Manifests are only read where it calls for that. */
export async function surveyBetween(subject: Subject, patchFile: string): Promise<Survey> {
  const { root, base, sha, audit } = subject;
  const usualKind = fileKinds(audit);
  const wholePatch = await patchBetween(root, [base, sha], patchFile, (path) => usualKind(path) === 'test');
  const own = new Set(subject.files);
  const patch = wholePatch.filter(({ path }) => own.has(path));
  const scripts = await scriptsRun(subject, patch);
  const hardware = await reachFrom(subject, subject.hardware === undefined ? [] : [subject.hardware], patch);
  const hardwareScripts = patch
    .filter(({ added, from }) => !added && hardware.programs.includes(from) && !scripts.includes(from))
    .map(({ from }) => from)
    .filter((path) => isShellScript(path) || isJudge(path));
  const namedKind = fileKinds(audit, [...scripts, ...hardwareScripts]);
  const ofNewProjects = await settingsOfNewProjects(subject, patch, namedKind);
  const kindOf: Survey['kindOf'] = (path) => (ofNewProjects.includes(path) ? 'manifest' : namedKind(path));
  const paths = [...new Set(patch.flatMap(({ from, path }) => [from, path]))];
  const ofKind = (kind: FileKind): string[] => paths.filter((path) => kindOf(path) === kind);
  const isOld = ({ added, from }: FilePatch): boolean => !added && kindOf(from) === 'test';

  const manifests = new Map<string, Restored>();
  const mixable = ofKind('manifest').filter((path) => hasTestSettings(path) && !ofNewProjects.includes(path));
  const [before, after] = [await textsAt(subject.root, base, mixable), await textsAt(subject.root, sha, mixable)];
  for (const [path, text] of after) {
    // A runner takes its settings from a manifest that the base does not have, too.
    const known = before.has(path) || patch.some((file) => file.added && file.path === path);
    const restored = known && withBaseSettings(path, before.get(path) ?? '', text);
    if (restored) manifests.set(path, restored);
  }
  const source = ofKind('source');
  const bare = (text = ''): string => text.replace(/\s+/g, '');
  const onlySettings = (path: string): boolean =>
    manifests.has(path) && bare(manifests.get(path)?.text) === bare(before.get(path));
  const editedTests = patch.filter(isOld);
  // What a proof's own tests are worth is asked by running them.
  const provable = patch.filter(({ added, from }) => !added && ['source', 'manifest'].includes(kindOf(from)));
  const reached = [
    ...(await reachedAmong(subject, hardware, patch)),
    ...(await reachedAmong(subject, await reachFrom(subject, subject.proofs, provable), provable)),
  ];
  return {
    kindOf,
    wholePatch,
    patch,
    editedTests,
    emptied: await emptiedAt(subject, editedTests),
    addedTests: patch.filter((file) => !isOld(file) && !file.deleted && kindOf(file.path) === 'test'),
    skips: skipsOfOldTests(patch, kindOf),
    settings: ofKind('setting'),
    manifests,
    hardwareScripts,
    reached: [...new Set(reached)].filter((path) => kindOf(path) !== 'setting' && !manifests.has(path)),
    source,
    faults:
      audit.mutant_time > 0
        ? chooseFaults(patch.map(({ path, faults }) => (kindOf(path) === 'source' ? faults : [])))
        : [],
    changesProduct: source.length > 0 || !ofKind('manifest').every(onlySettings),
  };
}

/** What some commands run on the base. Nothing is read if no file is asked about. */
function reachFrom(subject: Subject, commands: string[], files: FilePatch[]): Promise<Reach> {
  const packages = [...new Set(files.flatMap(({ from }) => foldersOf(from)))];
  return reachOf(files.length > 0 ? commands : [], packages, (paths) => textsAt(subject.root, subject.base, paths));
}

/** A package.json only counts for the scripts that are run. */
async function reachedAmong(subject: Subject, reach: Reach, files: FilePatch[]): Promise<string[]> {
  const paths = files.flatMap(({ from, path }) => [from, path]);
  const recipes = reach.recipes.filter(({ path }) => paths.includes(path));
  const packages = recipes.map(({ path }) => path).filter((path) => posix.basename(path) === 'package.json');
  const before = await textsAt(subject.root, subject.base, packages);
  const after = await textsAt(subject.root, subject.sha, packages);
  const changed = recipes.filter(
    ({ path, linesIn }) =>
      !packages.includes(path) || linesIn(before.get(path) ?? '') !== linesIn(after.get(path) ?? ''),
  );
  return [
    ...changed.map(({ path }) => path),
    ...paths.filter((path) => reach.programs.includes(path) || reach.names.has(posix.basename(path))),
  ];
}

/** Those of the edited files that the checks and proofs run: themselves, or through a package.json or a shell script. */
async function scriptsRun(subject: Subject, patch: FilePatch[]): Promise<string[]> {
  const { checks, proofs, base } = subject;
  const edited = patch.filter(({ added }) => !added).map(({ from }) => from);
  if (edited.length === 0) return [];
  const viaPackage = [...checks, ...proofs].some((command) => /\b(npm|pnpm|yarn|bun|turbo)\b/.test(command));
  const packages = viaPackage ? edited.flatMap(foldersOf).map((folder) => posix.join(folder, 'package.json')) : [];
  const indirect = [...(await textsAt(subject.root, base, [...new Set(packages)].slice(0, 200)))].flatMap(
    ([path, text]) =>
      Object.entries(scriptsIn(text)).flatMap(([name, command]) =>
        isAboutTesting(name) ? programsOf(String(command), posix.dirname(path)) : [],
      ),
  );
  const named = [...checks.flatMap((check) => programsOf(check)), ...proofs.flatMap(judgesOf), ...indirect];
  const recipes = await textsAt(subject.root, base, named.flatMap(recipesOf));
  // A recipe often runs the very program that the task is to change.
  const further = [...recipes.values()]
    .flatMap((text) => programsOf(text))
    .filter((path) => isShellScript(path) && isAboutTesting(path));
  return [...named, ...further].filter((path) => edited.includes(path));
}

/** A new package's own settings say nothing about how the base's tests are run. */
async function settingsOfNewProjects(
  { root, base }: Subject,
  patch: FilePatch[],
  kindOf: Survey['kindOf'],
): Promise<string[]> {
  const home = (path: string): string => posix.dirname(path).replace(/(^|\/)\.(cargo|config|mvn)$/, '') || '.';
  const isSetting = (path: string): boolean =>
    kindOf(path) === 'setting' || (kindOf(path) === 'manifest' && hasTestSettings(path));
  const arrived = patch
    .filter(({ added, from, path }) => (added || from !== path) && isSetting(path) && home(path) !== '.')
    .map(({ path }) => path);
  if (arrived.length === 0) return [];
  const known = await gitList(root, ['ls-tree', '-d', '-t', '--name-only', '-z', base, '--', ...arrived.map(home)]);
  return arrived.filter((path) => !known.includes(home(path)));
}

async function emptiedAt({ root, sha }: Subject, tests: FilePatch[]): Promise<string[]> {
  const paths = tests
    .filter(({ removed, lines, deleted }) => removed && lines <= 0 && !deleted)
    .map(({ path }) => path);
  return [...(await textsAt(root, sha, paths, LARGEST_BLANK))].flatMap(([path, text]) => (text.trim() ? [] : path));
}

function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? ['.'] : [folder, ...foldersOf(folder)];
}
