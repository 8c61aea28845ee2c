import { createReadStream, existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ScreenConfig } from '../../config/screen.ts';
import { git, gitList, tryGit } from '../../git/git.ts';
import { type History, historyOf, type Touch, unpublished } from '../../git/history.ts';
import { commonDir } from '../../git/own/git-dir.ts';
import { streamObjects } from '../../git/stream-objects.ts';
import { listFiles } from '../../git/tree-files.ts';
import type { Secret } from '../../harness/filed-secrets.ts';
import { masked } from '../../harness/secrets.ts';
import { digest } from '../../model/digest.ts';
import { matcher } from '../../model/path-kinds.ts';
import type { Flag } from '../../model/screen.ts';
import { type Finder, type Found, secretFinders } from './find-secrets.ts';
import { busiestFolder, collisionsIn, foldersAbove, newFiles } from './names.ts';

export interface Screening {
  root: string;
  /** A commit of the base. Nothing that it has is flagged. */
  base: string;
  head: string;
  config: ScreenConfig;
  secrets: Secret[];
  /** Commits whose content has been on the remote, though no ref there may have them now. */
  exposed?: string[];
}

/** What was read of the objects that a push would send. */
interface Read {
  /** By the id of a blob or of a commit. */
  secrets: Map<string, Found[]>;
  sizes: Map<string, number>;
  collisions: Array<[string, string]>;
}

/** These go into the ledger. */
const MOST_FLAGS = 100;
const LONGEST_POINTER = 1024;
const LFS_POINTER = /^version https:\/\/git-lfs\S+\n(?:.*\n)*oid sha256:((\w\w)(\w\w)\w{60})\n/;

/** Reads every commit of `head` beyond the base: messages, names and files. It takes two git processes if all is well. */
export async function screen(screening: Screening): Promise<Flag[]> {
  const { root, base, head, config, secrets } = screening;
  const history = await historyOf(root, head, [base]);
  const isAllowed = matcher(config.allow);
  const screened = history.touches.filter(({ path }) => !isAllowed(path));
  const finder = secretFinders(secrets);
  const read = await readObjects(screening, history, finder);
  const written = screened.filter(({ after }) => after !== undefined);
  const inNames = await secretsInNames(written, finder);
  const flags = [
    ...(await secretFlags(screening, history, read, inNames)),
    ...(await bigFileFlags(screening, written, read)),
    ...manyFilesFlags(screening, screened),
    ...(await caseFlags(screening, read)),
  ];
  if (flags.length === 0) return [];
  const values = [...inNames.values()].flat().map(({ value }) => value);
  return (await placed(screening, flags)).map((flag) => ({
    ...flag,
    id: digest(flag.id),
    what: masked(flag.what, values),
    path: flag.path && masked(flag.path, values),
  }));
}

async function readObjects(
  { root, head }: Screening,
  { commits, touches }: History,
  finder: (path: string) => Finder,
): Promise<Read> {
  const blobs = new Map(touches.flatMap(({ after, path }) => (after === undefined ? [] : [[after, path] as const])));
  const added = touches.filter((touch) => touch.added).flatMap(({ path }) => foldersAbove(path));
  const folders = [...new Set(added)].filter((folder) => !folder.includes('\n'));
  const names = [...folders.map((folder) => `${head}:${folder}`), ...commits, ...blobs.keys()];
  const read: Read = { secrets: new Map(), sizes: new Map(), collisions: [] };
  const held: Buffer[] = [];
  let finding: Finder | undefined;
  for await (const { index, id, size, bytes, last } of streamObjects(root, names)) {
    const folder = folders[index];
    if (folder !== undefined) {
      held.push(bytes);
      if (last) read.collisions.push(...collisionsIn(folder, Buffer.concat(held.splice(0)), id.length));
      continue;
    }
    finding ??= finder(blobs.get(id) ?? '');
    if (size < LONGEST_POINTER) held.push(bytes);
    else await finding.write(bytes);
    if (!last) continue;
    for await (const piece of await contentOf(root, Buffer.concat(held.splice(0)))) await finding.write(piece);
    read.secrets.set(id, await finding.end());
    read.sizes.set(id, size);
    finding = undefined;
  }
  const missing = [...commits, ...blobs.keys()].find((id) => !read.sizes.has(id));
  if (missing !== undefined) throw new Error(`the object ${missing} is missing, so it cannot be screened`);
  return read;
}

/** A push also uploads the file that an LFS pointer stands for, if this machine has it. */
async function contentOf(root: string, small: Buffer): Promise<AsyncIterable<Buffer> | Buffer[]> {
  const [, oid, first = '', second = ''] = LFS_POINTER.exec(small.toString('latin1')) ?? [];
  if (oid === undefined) return [small];
  const storage = (await tryGit(root, ['config', '--type=path', 'lfs.storage'])).stdout.trim() || 'lfs';
  const path = resolve(await commonDir(root), storage, 'objects', first, second, oid);
  return existsSync(path) ? createReadStream(path) : [small];
}

/** By path. All names are searched as one text. */
async function secretsInNames(written: Touch[], finder: (path: string) => Finder): Promise<Map<string, Found[]>> {
  const paths = [...new Set(written.filter(({ added }) => added).map(({ path }) => path))];
  const finding = finder('');
  await finding.write(Buffer.from(paths.map((path) => path.replaceAll('\n', ' ')).join('\n')));
  const found = await finding.end();
  const named = paths.map((path, index): [string, Found[]] => [
    path,
    found.filter(({ line, value }) => line === index + 1 || path.includes(value)),
  ]);
  return new Map(named.filter(([, secrets]) => secrets.length > 0));
}

/** `blob` and `commit` say where a flag is, until `placed` has compared that with the head. */
type Unplaced = Flag & { blob?: string };

async function secretFlags(
  { root, base, config, secrets }: Screening,
  { commits, touches }: History,
  read: Read,
  inNames: Map<string, Found[]>,
): Promise<Unplaced[]> {
  const inObject = (id = ''): Found[] => read.secrets.get(id) ?? [];
  const isKnown = ({ value }: Secret): boolean => secrets.some((secret) => secret.value === value);
  // `screen.allow` is for made-up keys. One of the owner's own is real wherever it lies.
  const isAllowed = matcher(config.allow);
  const hits = [
    ...touches.flatMap(({ commit, path, after: blob, added }) => [
      ...inObject(blob)
        .filter((found) => isKnown(found) || !isAllowed(path))
        .map((found) => ({ ...found, id: `${blob} ${found.line}`, commit, path, blob })),
      ...((added && inNames.get(path)) || []).map((found) => ({ ...found, id: path, commit, path, line: undefined })),
    ]),
    ...commits.flatMap((commit) =>
      inObject(commit).map((found) => ({ ...found, id: commit, commit, line: undefined })),
    ),
  ];
  const isNew = new Map<string, boolean>();
  const flags: Unplaced[] = [];
  for (const { name, value, ...place } of hits.toSorted((a, b) => Number(isKnown(b)) - Number(isKnown(a)))) {
    if (!isNew.has(value)) isNew.set(value, !(await baseHas(root, base, value)));
    if (isNew.get(value)) flags.push({ kind: 'secret', what: name, ...place });
  }
  return flags;
}

async function baseHas(root: string, base: string, value: string): Promise<boolean> {
  // Git searches line by line, and private keys of one kind begin and end alike.
  const lines = value.split(/\r?\n/);
  const long = lines.length === 1 ? lines : lines.filter((line) => line.trim().length >= 40);
  const input = long[Math.floor((long.length * 2) / 3)];
  if (input === undefined) return false;
  if ((await tryGit(root, ['grep', '--quiet', '--fixed-strings', '-f', '-', base, '--'], { input })).code === 0)
    return true;
  return (await git(root, ['ls-tree', '-r', '--name-only', '-z', base])).includes(value);
}

/** A file that was as large on the base, or that has only moved, is the owner's choice. */
async function bigFileFlags({ root, base, config }: Screening, written: Touch[], { sizes }: Read): Promise<Unplaced[]> {
  const big = written.filter(({ after = '' }) => (sizes.get(after) ?? 0) > config.max_file);
  if (big.length === 0) return [];
  const onBase = (await listFiles(root, base, [])).filter(({ size }) => size > config.max_file);
  return big
    .filter(({ path, after }) => !onBase.some((file) => file.path === path || file.blob === after))
    .map(({ commit, path, after: blob = '' }) => {
      const what = `${((sizes.get(blob) ?? 0) / 2 ** 20).toFixed(1)} MB`;
      return { kind: 'big-file', id: blob, what, path, commit, blob };
    });
}

function manyFilesFlags({ config }: Screening, touches: Touch[]): Unplaced[] {
  const ever = newFiles(touches);
  if (ever.length <= config.max_new_files) return [];
  const newest = new Map(touches.toReversed().map(({ path, after }) => [path, after]));
  const standing = ever.filter(({ path }) => newest.get(path) !== undefined);
  const files = standing.length > config.max_new_files ? standing : ever;
  const path = busiestFolder(files.map((file) => file.path));
  const commit = files === ever ? ever.find((file) => newest.get(file.path) === undefined)?.commit : undefined;
  return [{ kind: 'many-files', id: `many ${path}`, what: String(files.length), path, commit }];
}

async function caseFlags({ root, base, config }: Screening, { collisions }: Read): Promise<Unplaced[]> {
  const flags: Unplaced[] = [];
  for (const pair of collisions.filter((names) => !names.some(matcher(config.allow)))) {
    const had = await gitList(root, ['ls-tree', '--name-only', '-z', base, '--', ...pair]);
    const own = pair.findLast((name) => !had.includes(name));
    const what = pair.find((name) => name !== own) ?? '';
    if (own !== undefined) flags.push({ kind: 'case', id: `case ${own}`, path: own, what });
  }
  return flags;
}

/** Says of each flag whether the head's files still have it, and whether the remote has. Those of the head come first. */
async function placed({ root, base, head, exposed = [] }: Screening, flags: Unplaced[]): Promise<Flag[]> {
  const local = new Set((await unpublished(root, head, ['--ignore-missing', base, ...exposed])).commits);
  const files = new Map((await listFiles(root, head, [])).map(({ path, blob }) => [path, blob]));
  const merged = new Map<string, Flag>();
  for (const { blob, commit, ...flag } of flags) {
    const has = files.get(flag.path ?? '');
    const inHead = has !== undefined && (blob === undefined || blob === has);
    const pushed = commit !== undefined && !local.has(commit);
    const key = `${flag.id} ${flag.path}`;
    merged.set(key, {
      ...flag,
      commit: inHead ? undefined : commit,
      pushed: pushed || merged.get(key)?.pushed || undefined,
    });
  }
  const rank = ({ commit, pushed }: Flag): number => (commit === undefined ? 0 : pushed ? 2 : 1);
  return [...merged.values()].toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_FLAGS);
}
