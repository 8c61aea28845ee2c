import { closeSync, openSync, writeSync } from 'node:fs';
import { DIFF_TREE, git } from '../../git/git.ts';
import { removeTree, renameFirmly } from '../../os/files.ts';
import { eachLine } from '../../os/lines.ts';

/** Text has next to no control characters. A stray NUL, which is enough for git, does not make a file binary. */
// oxlint-disable-next-line no-control-regex -- control characters are what it counts
const CONTROLS = /[\u0000-\u0008\u000E-\u001A]/g;
const BINARY_SHARE = 0.02;

/** Writes a diff for a reader. What is binary is judged by content, so no git attribute hides a text file. */
export async function writeReadableDiff(root: string, base: string, sha: string, file: string): Promise<void> {
  const flags = ['--patch', '--stat', '--text', '--find-renames', `--output=${file}`];
  await git(root, [...DIFF_TREE, ...flags, base, sha]);
  const sections = [{ size: 0, controls: 0 }];
  await eachLine(file, (line) => {
    if (line.startsWith('diff --git ')) sections.push({ size: 0, controls: 0 });
    const section = sections.at(-1) ?? { size: 0, controls: 0 };
    section.size += line.length;
    section.controls += line.match(CONTROLS)?.length ?? 0;
  });
  const binary = sections.map(({ size, controls }) => controls > BINARY_SHARE * size);
  if (sections.some(({ controls }) => controls > 0)) await rewrite(file, binary);
}

/** Leaves out the hunks of binary files, and makes other control characters visible. */
async function rewrite(file: string, binary: boolean[]): Promise<void> {
  const copy = `${file}.new`;
  await removeTree(copy);
  const out = openSync(copy, 'wx');
  let [section, hidden] = [0, false];
  try {
    await eachLine(file, (line) => {
      if (line.startsWith('diff --git ')) [section, hidden] = [section + 1, false];
      if (hidden) return;
      hidden = binary[section] === true && line.startsWith('@@ ');
      writeSync(out, hidden ? 'Binary files differ\n' : `${line.replace(CONTROLS, '\uFFFD')}\n`);
    });
  } finally {
    closeSync(out);
  }
  await renameFirmly(copy, file);
}
