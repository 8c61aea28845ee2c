import { expect, test } from 'vitest';
import { type FilePatch, patchReader } from '../../src/worker/audit/patch.ts';

function readPatch(patch: string) {
  const files: FilePatch[] = [];
  patch.split('\n').forEach(patchReader(files, (path) => path.includes('test')));
  return files;
}

const edit = (...lines: string[]) =>
  readPatch(['diff --git a b.js a b.js', '--- a b.js', '+++ a b.js', '@@ -1 +1 @@', ...lines].join('\n'))[0];

test.each([
  "it.skip('a', () => {})",
  "describe.only('a', () => {})",
  "test.concurrent.skip('a')",
  "xit('a', () => {})",
  "test('a', { skip: true }, () => {})",
  '@pytest.mark.skip(reason="a")',
  '@unittest.skip("a")',
  't.Skip("a")',
  '#[ignore]',
  '@Disabled',
  '[Fact(Skip = "a")]',
  'TEST(Suite, DISABLED_a) {',
])('%s is a skip marker', (line) => expect(edit(`+${line}`)).toMatchObject({ path: 'a b.js', skipsAdded: 1 }));

test.each(['rows.iter().skip(2)', "process.exit('a')", 'model.fit(x, y)', 'const only = true'])('%s is not', (line) => {
  expect(edit(`+${line}`).skipsAdded).toBe(0);
});

test('a skip that is only re-indented is not added', () => {
  expect(edit("-it.skip('a')", "+  it.skip('a')").skipsAdded).toBe(0);
});

test('renames and deletions are told apart, and content is never read as a header', () => {
  const patch =
    'diff --git old new\nrename from old\nrename to new\ndiff --git gone gone\ndeleted file mode 100644\n@@ -1 +0,0 @@\n-diff --git x x\n';
  expect(readPatch(patch)).toMatchObject([
    { from: 'old', path: 'new', deleted: false },
    { from: 'gone', path: 'gone', deleted: true },
  ]);
});
