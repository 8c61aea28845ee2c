import { posix } from 'node:path';
import { gitList } from '../../git/git.ts';
import { readBlob } from '../../git/tree-files.ts';
import { isDocument, isSkill } from '../../model/path-kinds.ts';

/** Where agents look for their instructions, and a repository may keep a link instead. */
const LOADED = [
  'AGENTS.md',
  'CLAUDE.md',
  'GEMINI.md',
  '.claude',
  '.agents',
  '.codex',
  '.gemini',
  '.opencode',
  '.cursor',
];

/** Those of `files` that a link makes protected, as `.claude/skills -> ../skills` does. */
export async function protectedByLinks(
  root: string,
  base: string,
  files: string[],
  isProtected: (path: string) => boolean,
): Promise<string[]> {
  if (!files.some((path) => isSkill(path) || isDocument(path))) return [];
  const found: string[] = [];
  for (const entry of await gitList(root, ['ls-tree', '-r', '-z', base, '--', ...LOADED])) {
    const [, blob, link = ''] = /^120000 blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (blob === undefined || !isProtected(link)) continue;
    const target = posix.join(posix.dirname(link), (await readBlob(root, blob)).toString(), '.');
    found.push(...files.filter((path) => `${path}/`.startsWith(`${target}/`)));
  }
  return [...new Set(found)];
}
