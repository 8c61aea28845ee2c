import { posix } from 'node:path';
import { gitFailure, tryGit } from '../git.ts';
import { readNote, writeNote } from './git-dir.ts';

const [BEGIN, END] = ['# What the base ignores, as of', '# End of what the base ignores'];
const BLOCK = new RegExp(`${BEGIN}[^]*${END}\\n?`);

/**
 * Copies the rules of the base's `.gitignore` files into the folder's `info/exclude`. They then hold for the agent's
 * git and for ours after a scaffolder has replaced those files, and `git add --force` still overrides them.
 */
export async function keepBaseIgnores(root: string, folder: string, tip: string): Promise<void> {
  const excluded = (await readNote(folder, 'info/exclude')) ?? '';
  if (excluded.includes(`${BEGIN} ${tip}`)) return;
  const flags = ['-z', '--text', '--no-line-number', '--no-column', '--basic-regexp', '-e', '^[^#]'];
  const args = ['grep', ...flags, tip, '--', '.gitignore', '*/.gitignore'];
  const result = await tryGit(root, args, { env: { GIT_LITERAL_PATHSPECS: '0' } });
  if (result.code !== 0 && result.code !== 1) throw gitFailure(args, result);
  const rules = [...result.stdout.matchAll(/^\w+:([^\0\n]*)\0\uFEFF?(.*\S.*)/gm)]
    .map(([, file = '', rule = '']) => ({ above: posix.dirname(file), rule, depth: file.split('/').length }))
    // The last rule that matches decides, as a deeper file does.
    .toSorted((a, b) => a.depth - b.depth)
    .map(({ above, rule }) => (above === '.' ? rule : fromTop(above, rule)));
  await writeNote(folder, 'info/exclude', [`${BEGIN} ${tip}`, ...rules, END, excluded.replace(BLOCK, '')].join('\n'));
}

/** A rule with a slash before its end is tied to its folder. Any other holds at every depth below it. */
function fromTop(above: string, rule: string): string {
  const [, not = '', pattern = ''] = /^(!?)(.*)$/.exec(rule) ?? [];
  const below = /\/\S/.test(pattern) ? pattern.replace(/^\//, '') : `**/${pattern}`;
  return `${not}/${above.replace(/[\\*?[]/g, '\\$&')}/${below}`;
}
