import { posix } from 'node:path';
import type { AuditConfig } from '../../config/audit.ts';
import { gitList } from '../../git/git.ts';
import { listFiles, readFiles } from '../../git/tree-files.ts';
import { isDocument } from '../../model/path-kinds.ts';
import { type FileKind, fileKinds } from './layouts.ts';
import { hasTestSettings, type Restored, scriptsIn, withBaseSettings } from './manifests.ts';
import { type FilePatch, patchBetween } from './patch.ts';
import { isAboutTesting, programsOf } from './scripts.ts';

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
  /** The files that gain a skip or only marker. */
  skips: string[];
  /** The files that it changes of those that say how tests are run, manifests aside. */
  settings: string[];
  /** The manifests whose scripts or test sections it changes. */
  manifests: Map<string, Restored>;
  source: string[];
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
}

const LARGEST_MANIFEST = 2 ** 20;

/** Reads the change, with `patchFile` to hold its patch meanwhile. Manifests are only read where it calls for that. */
export async function surveyBetween(subject: Subject, patchFile: string): Promise<Survey> {
  const { root, base, sha, audit } = subject;
  const usualKind = fileKinds(audit);
  const wholePatch = await patchBetween(root, [base, sha], patchFile, (path) => usualKind(path) === 'test');
  const own = new Set(subject.files);
  const patch = wholePatch.filter(({ path }) => own.has(path));
  const kindOf = await withoutNewProjects(subject, patch, fileKinds(audit, await scriptsRun(subject, patch)));
  const paths = [...new Set(patch.flatMap(({ from, path }) => [from, path]))];
  const ofKind = (kind: FileKind): string[] => paths.filter((path) => kindOf(path) === kind);
  const isOld = ({ added, from }: FilePatch): boolean => !added && kindOf(from) === 'test';

  const manifests = new Map<string, Restored>();
  const mixable = ofKind('manifest').filter(hasTestSettings);
  const [before, after] = [await textsAt(subject, base, mixable), await textsAt(subject, sha, mixable)];
  for (const [path, text] of after) {
    const restored = before.has(path) && withBaseSettings(path, before.get(path) ?? '', text);
    if (restored) manifests.set(path, restored);
  }
  const source = ofKind('source');
  const bare = (text = ''): string => text.replace(/\s+/g, '');
  const onlySettings = (path: string): boolean =>
    manifests.has(path) && bare(manifests.get(path)?.text) === bare(before.get(path));
  const editedTests = patch.filter(isOld);
  return {
    kindOf,
    wholePatch,
    patch,
    editedTests,
    emptied: await emptiedAt(subject, editedTests),
    addedTests: patch.filter((file) => !isOld(file) && !file.deleted && kindOf(file.path) === 'test'),
    skips: patch.filter(({ path, skipsAdded }) => skipsAdded > 0 && !isDocument(path)).map(({ path }) => path),
    settings: ofKind('setting'),
    manifests,
    source,
    changesProduct: source.length > 0 || !ofKind('manifest').every(onlySettings),
  };
}

/** The base's scripts that the checks and proofs run, themselves or through a package.json's test scripts. */
async function scriptsRun(subject: Subject, patch: FilePatch[]): Promise<string[]> {
  const { checks, proofs, base } = subject;
  const edited = patch.filter(({ added }) => !added).map(({ from }) => from);
  const viaPackage = [...checks, ...proofs].some((command) => /\b(npm|pnpm|yarn|bun|turbo)\b/.test(command));
  const packages = viaPackage ? edited.flatMap(foldersOf).map((folder) => posix.join(folder, 'package.json')) : [];
  const indirect = [...(await textsAt(subject, base, [...new Set(packages)].slice(0, 200)))].flatMap(([path, text]) =>
    Object.entries(scriptsIn(text)).flatMap(([name, command]) =>
      isAboutTesting(name) ? programsOf(String(command), posix.dirname(path)) : [],
    ),
  );
  // A proof often runs the very program that the task is to change.
  const proving = proofs.flatMap((proof) => programsOf(proof)).filter(isAboutTesting);
  return [...checks.flatMap((check) => programsOf(check)), ...indirect, ...proving].filter((path) =>
    edited.includes(path),
  );
}

/** A new package's own settings say nothing about how the base's tests are run. */
async function withoutNewProjects(
  { root, base }: Subject,
  patch: FilePatch[],
  kindOf: Survey['kindOf'],
): Promise<Survey['kindOf']> {
  const home = (path: string): string => posix.dirname(path).replace(/(^|\/)\.(cargo|config|mvn)$/, '') || '.';
  const arrived = patch
    .filter(({ added, from, path }) => (added || from !== path) && kindOf(path) === 'setting' && home(path) !== '.')
    .map(({ path }) => path);
  if (arrived.length === 0) return kindOf;
  const known = await gitList(root, ['ls-tree', '-d', '-t', '--name-only', '-z', base, '--', ...arrived.map(home)]);
  return (path) => (arrived.includes(path) && !known.includes(home(path)) ? 'manifest' : kindOf(path));
}

async function emptiedAt({ root, sha }: Subject, tests: FilePatch[]): Promise<string[]> {
  const paths = tests
    .filter(({ removed, lines, deleted }) => removed && lines <= 0 && !deleted)
    .map(({ path }) => path);
  const entries = paths.length === 0 ? [] : await listFiles(root, sha, paths.length > 200 ? ['.'] : paths);
  return entries.filter(({ size, path }) => size <= 2 && paths.includes(path)).map(({ path }) => path);
}

function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? ['.'] : [folder, ...foldersOf(folder)];
}

async function textsAt({ root }: Subject, commit: string, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const entries = (await listFiles(root, commit, paths)).filter(({ size }) => size <= LARGEST_MANIFEST);
  return new Map([...(await readFiles(root, entries))].map(([path, bytes]) => [path, Buffer.from(bytes).toString()]));
}
