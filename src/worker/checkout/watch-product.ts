// Whether the product in a tester's checkout is still the commit's. Using a product leaves files, which are no change to it.
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { gitFailure, tryGit } from '../../git/git.ts';
import { editsIn, type GitPath, onDisk, stagedIn } from '../../git/own/files.ts';
import { readHead } from '../../git/own/git-dir.ts';
import { listFiles } from '../../git/tree-files.ts';
import { digest } from '../../model/digest.ts';
import { isDocument } from '../../model/path-kinds.ts';
import { hasTestName, isCode } from '../audit/layouts.ts';

/** A line that loads or runs a file, as against one that writes it. */
const LOADS =
  /\b(import|require(_relative|_once)?|(?<!\.)from|include|mod|source|exec|node|python3?|ruby|php|(?<!\.)(ba)?sh)\b|^\s*\. |"(main|bin)"/;
/** These are compiled with their folder, and no line names them. */
const BY_FOLDER = /\.(go|java|kt|scala|cs|swift)$/;

/** Notes the checkout as `setup` left it. What it returns lists what has been changed in the product since. */
export async function watchProduct(root: string, folder: string, sha: string): Promise<() => Promise<string[]>> {
  const before = await departures(root, folder, sha);
  return async () => {
    const since = [...(await departures(root, folder, sha))].filter(
      ([path, { content }]) => before.get(path)?.content !== content,
    );
    const tracked = since.flatMap(([path, { isNew }]) => (isNew ? [] : path));
    if (tracked.length > 0) return tracked;
    if ((await readHead(folder)).commit !== sha) return ['the commit that is checked out'];
    return neededBy(
      root,
      sha,
      since.map(([path]) => path),
    );
  };
}

/** The tracked files that differ from the commit, on the disk or in the index, and new code that git does not ignore. */
async function departures(
  root: string,
  folder: string,
  sha: string,
): Promise<Map<string, { isNew: boolean; content: string }>> {
  const edits = (await editsIn(root, folder)).filter(
    ({ kind, path }) => kind !== 'new' || isCode(path) || path.endsWith('.sh'),
  );
  const files: Array<GitPath & { kind?: string }> = [...edits, ...(await stagedIn(root, folder, sha))];
  const found = new Map<string, { isNew: boolean; content: string }>();
  for (const file of files) {
    // It may have been deleted, or be a submodule.
    const content = await readFile(onDisk(folder, file), 'latin1').then(digest, () => '');
    found.set(file.path, { isNew: file.kind === 'new', content });
  }
  return found;
}

/** Those of the added files that the commit's own code would load. */
async function neededBy(root: string, sha: string, added: string[]): Promise<string[]> {
  if (added.length === 0) return [];
  const args = ['grep', '-I', '-z', '-F', '--no-color', '--no-line-number', '--no-column', '-f', '-', sha];
  const input = Buffer.from([...new Set(added.map((path) => posix.basename(moduleOf(path))))].join('\n'));
  const result = await tryGit(root, args, { input });
  if (result.code > 1) throw gitFailure(args, result);
  const loaded = new Set(
    result.stdout.split('\n').flatMap((hit) => {
      const [file = '', line = ''] = hit.slice(sha.length + 1).split('\0');
      return !isDocument(file) && LOADS.test(line) ? modulesNamed(file, line) : [];
    }),
  );
  const compiled = added.filter((path) => BY_FOLDER.test(path) && !hasTestName(path));
  const siblings = compiled.length > 0 ? await listFiles(root, sha, ['.']) : [];
  const packages = new Set(siblings.map(({ path }) => packageOf(path)));
  return added.filter(
    (path) => loaded.has(moduleOf(path)) || (compiled.includes(path) && packages.has(packageOf(path))),
  );
}

/** What each word of a line may name, as a path or a dotted name, from the file's folder or any above it. */
function modulesNamed(file: string, line: string): string[] {
  const folders = file.split('/').map((_, at, parts) => parts.slice(0, at).join('/'));
  const from = /\bfrom ([\w.]+) import\b/.exec(line)?.[1] ?? '';
  const undotted = (name: string): string => name.replaceAll('.', '/');
  return (line.match(/[\p{L}\d_./-]+/gu) ?? [])
    .flatMap((word) => (file.endsWith('.py') ? [word, `${from}.${word}`].map(undotted) : word))
    .flatMap((name) =>
      (name.startsWith('.') && isCode(file) ? folders.slice(-1) : folders).map((above) => posix.join('.', above, name)),
    )
    .map(moduleOf);
}

/** A path as an import may give it: with no extension, and a folder for its index. */
function moduleOf(path: string): string {
  return path.replace(/(?<=[^/.])\.\w+$/, '').replace(/\/(index|__init__|mod)$/, '');
}

function packageOf(path: string): string {
  return `${posix.dirname(path)}/*${posix.extname(path)}`;
}
