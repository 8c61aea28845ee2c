import { basename } from 'node:path';
import { tryGit } from '../../git/git.ts';

type Reader = (text: string) => string[] | Promise<string[]>;

const READERS: Array<[RegExp, Reader]> = [
  [/^(package|composer)\.json$/, (text) => namesUnder(JSON.parse(text), /dependencies$|^require(-dev)?$/i)],
  [
    /^(Cargo|pyproject)\.toml$/,
    async (text) => namesUnder((await import('smol-toml')).parse(text), /dependencies$|^dependency-groups$/),
  ],
  [/^requirements.*\.(txt|in)$/, (text) => text.match(/^\w[\w.-]*/gm) ?? []],
  [/^go\.mod$/, (text) => [...text.matchAll(/^(?:require)?[ \t]+(\S+) v\S+[ \t\r]*$/gm)].map(([, name = '']) => name)],
  [/^Gemfile$/, (text) => [...text.matchAll(/^[ \t]*gem ['"]([^'"]+)/gm)].map(([, name = '']) => name)],
];

/** The packages that the manifests among `files` name at `sha`, and did not at `base`. */
export async function newDependencies(root: string, base: string, sha: string, files: string[]): Promise<string[]> {
  const added = new Set<string>();
  for (const path of files) {
    const read = READERS.find(([name]) => name.test(basename(path)))?.[1];
    if (!read) continue;
    const namesAt = async (commit: string): Promise<string[]> =>
      read((await tryGit(root, ['cat-file', 'blob', `${commit}:${path}`])).stdout.replace(/^\uFEFF/, ''));
    // A manifest that is not there, or cannot be parsed, names nothing.
    const [before = [], after = []] = await Promise.all(
      [base, sha].map((commit) => namesAt(commit).catch((): string[] => [])),
    );
    for (const name of after) if (!before.includes(name)) added.add(name);
  }
  return [...added];
}

/** Packages are a table's keys, or a list's entries, which Python may group one level down. */
function namesUnder(value: unknown, section: RegExp, within = false): string[] {
  if (Array.isArray(value))
    return within
      ? value.flatMap((entry: unknown) => (typeof entry === 'string' && /^[\w.-]+/.exec(entry)?.[0]) || [])
      : [];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]: [string, unknown]) =>
    within && !Array.isArray(inner) ? key : namesUnder(inner, section, within || section.test(key)),
  );
}
