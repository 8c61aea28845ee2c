import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { uniteFile } from '../../src/git/merge/union.ts';
import { tempDir } from '../support/temp.ts';

async function unite([ancestor, ours, theirs]: Array<string | undefined>, edits = false) {
  const cwd = tempDir();
  execFileSync('git', ['init', '--quiet'], { cwd });
  const blob = (text?: string) =>
    text === undefined
      ? undefined
      : execFileSync('git', ['hash-object', '-w', '--stdin'], { cwd, input: Buffer.from(text, 'latin1') })
          .toString()
          .trim();
  const sides = { ancestor: blob(ancestor), ours: blob(ours), theirs: blob(theirs) };
  return (await uniteFile(cwd, sides, edits ? 'both' : 'conflict'))?.toString('latin1');
}

// The ancestor, ours, theirs, and what comes of them.
test.each([
  ['a line each', '# Log\n', '# Log\n- a\n', '# Log\n- b\n', '# Log\n- b\n- a\n'],
  ['CRLF, and no last line end', 'x\r\n- é', 'x\r\n- é\r\n- a', 'x\r\n- é\r\n- b', 'x\r\n- é\r\n- b\r\n- a\r\n'],
  ['a file that both create', undefined, '# Log\n\n- a\n', '# Log\n\n- b\n', '# Log\n\n- b\n- a\n'],
  [
    'one heading that both add',
    '## Next\n\n## 1.0\n',
    '## Next\n\n### Added\n- a\n\n## 1.0\n',
    '## Next\n\n### Added\n- b\n\n## 1.0\n',
    '## Next\n\n### Added\n- b\n- a\n\n## 1.0\n',
  ],
  [
    'two headings',
    '## Next\n',
    '## Next\n\n### Added\n- a\n',
    '## Next\n\n### Fixed\n- b\n',
    '## Next\n\n### Fixed\n- b\n\n### Added\n- a\n',
  ],
  [
    'a release that was cut meanwhile',
    '## Next\n- old\n',
    '## Next\n- a\n- old\n',
    '## Next\n\n## 1.0\n- old\n',
    '## Next\n- a\n\n## 1.0\n- old\n',
  ],
  [
    'entries under the same two new headings',
    '## Next\n\n## 1.0\n',
    '## Next\n\n### Added\n\n- a\n\n### Fixed\n\n- c\n\n## 1.0\n',
    '## Next\n\n### Added\n\n- b\n\n### Fixed\n\n- d\n\n## 1.0\n',
    '## Next\n\n### Added\n\n- b\n- a\n\n### Fixed\n\n- d\n- c\n\n## 1.0\n',
  ],
  [
    'an entry under the first of two incoming headings',
    '## Next\n',
    '## Next\n\n### Added\n- a\n',
    '## Next\n\n### Added\n- b\n\n### Fixed\n- c\n',
    '## Next\n\n### Added\n- b\n- a\n\n### Fixed\n- c\n',
  ],
  [
    'a heading that is our second and their only one',
    '## Next\n',
    '## Next\n\n### Added\n- a\n\n### Fixed\n- c\n',
    '## Next\n\n### Fixed\n- b\n',
    '## Next\n\n### Added\n- a\n\n### Fixed\n- b\n- c\n',
  ],
  [
    'a new heading, and a release that was cut meanwhile',
    '## Next\n\n### Fixed\n- old\n',
    '## Next\n\n### Added\n- a\n\n### Fixed\n- old\n',
    '## Next\n\n## 1.0\n\n### Fixed\n- old\n',
    '## Next\n\n### Added\n- a\n\n## 1.0\n\n### Fixed\n- old\n',
  ],
  ['a comment in a fence', '', '- a\n', '- b\n```\n# c\n```\n', '- a\n- b\n```\n# c\n```\n'],
  ['entries that end alike', '', '- a\n  (minor)\n', '- b\n  (minor)\n', '- b\n  (minor)\n- a\n  (minor)\n'],
  ['an underline like a marker', 'Log\n', 'Log\n=======\na\n', 'Log\n=======\nb\n', 'Log\n=======\nb\na\n'],
  ['a line that both reword', '- x\n', '- y\n', '- z\n', undefined],
  ['a file that one deletes', '- x\n', '- x\n- a\n', undefined, undefined],
  ['a binary file', '\0\n', '\0\na\n', '\0\nb\n', undefined],
])('%s', async (_name, ancestor, ours, theirs, united) => {
  expect(await unite([ancestor, ours, theirs])).toBe(united);
});

test('where edits are allowed, both wordings are kept', async () => {
  expect(await unite(['- x\n', '- y\n', '- z\n'], true)).toBe('- z\n- y\n');
});
