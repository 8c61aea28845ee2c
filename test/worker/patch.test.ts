import { expect, test } from 'vitest';
import { type FilePatch, patchReader } from '../../src/worker/audit/patch.ts';
import { skipsOfOldTests } from '../../src/worker/audit/skips.ts';

function readPatch(patch: string) {
  const files: FilePatch[] = [];
  const reader = patchReader(files, (path) => path.includes('test'));
  patch.split('\n').forEach(reader.read);
  reader.endHunk();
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
])('%s is a skip marker', (line) => expect(edit(`+${line}`)).toMatchObject({ path: 'a b.js', skips: [{}] }));

test.each(['rows.iter().skip(2)', "process.exit('a')", 'model.fit(x, y)', 'const only = true'])('%s is not', (line) => {
  expect(edit(`+${line}`).skips).toEqual([]);
});

test('a skip that is only re-indented is not added', () => {
  expect(losesATest("-it.skip('a')\n+  it.skip('a')")).toBe(false);
});

test('renames and deletions are told apart, and content is never read as a header', () => {
  const patch =
    'diff --git old new\nrename from old\nrename to new\ndiff --git gone gone\ndeleted file mode 100644\n@@ -1 +0,0 @@\n-diff --git x x\n';
  expect(readPatch(patch)).toMatchObject([
    { from: 'old', path: 'new', deleted: false },
    { from: 'gone', path: 'gone', deleted: true },
  ]);
});

const inTests = (hunk: string, path = 'test.js') => readPatch(`diff --git ${path} ${path}\n@@ -1 +1 @@\n${hunk}`);
const losesATest = (hunk: string) => skipsOfOldTests(inTests(hunk), () => 'test').length > 0;

test.each([
  "+it.skipIf(win)(\n+  'new',\n+  () => {},\n+);",
  "+test('new', (t) => {\n+  if (win) return t.skip('POSIX');\n+});",
  "+describe.skipIf(win)('group', () => {\n+  it('new', () => {});\n+});",
  '+@pytest.mark.skipif(\n+    WIN,\n+)\n+@pytest.mark.parametrize("a", [1])\n+def test_new(a):\n+    pass',
  '+posix = pytest.mark.skipif(WIN)\n+@posix\n+def test_new():\n+    pass',
  '+func TestNew(t *testing.T) {\n+\tif short {\n+\t\tt.Skip("slow")\n+\t}\n+}',
  '+#[test]\n+#[ignore]\n+fn new() {}',
  '+  @Test\n+  @Disabled\n+  void fresh() {}',
])('a skip in a new test loses nothing: %j', (hunk) => expect(losesATest(hunk)).toBe(false));

test.each([
  '+\tt.Skip("flaky")',
  "-it('old', () => {\n+it.skip('old, renamed', () => {",
  "-it('old', () => {});\n@@ -9 +9 @@\n+it.skip('old', () => {});",
  "+it.only('new', () => {});",
  "+describe.skip('all', () => {\n+it('new', () => {});",
  '+def test_new():\n+    pass\n+\n+@pytest.mark.skip',
  '+pytestmark = pytest.mark.skip\n+def test_new():\n+    pass',
  "+it('new', () => {});\n+beforeEach((t) => t.skip());",
])('a skip that reaches an existing test is a loss: %j', (hunk) => expect(losesATest(hunk)).toBe(true));

test.each(['this.skip(2);', 'b.Skip(4)', '@Ignore'])('%s is a marker in a setting, and none in source', (line) => {
  expect(skipsOfOldTests([edit(`+${line}`)], () => 'source')).toEqual([]);
  expect(skipsOfOldTests([edit(`+${line}`)], () => 'setting')).toEqual(['a b.js']);
});

const NEXT = '\n@@ -9 +9 @@\n';
test.each([
  [
    '+func requireDocker(t *testing.T) {\n+\tif !docker {\n+\t\tt.Skip("no")\n+\t}\n+}',
    '+func TestNew(t *testing.T) {\n+\trequireDocker(t)\n+}',
    '+\trequireDocker(t)',
  ],
  [
    '+func docker(t *testing.T) { t.Skip() }\n+func start(t *testing.T) {\n+\tdocker(t)\n+}',
    '+func TestNew(t *testing.T) {\n+\tstart(t)\n+}',
    '+\tstart(t)',
  ],
  ['+const itUnix = win ? it.skip : it;', "+itUnix('new', () => {});", "-it('old', () => {\n+itUnix('old', () => {"],
  [
    '+const onUnix = win ? describe.skip : describe;',
    "+onUnix('group', () => {\n+  it('new', () => {});\n+});",
    "-describe('old', () => {\n+onUnix('old', () => {",
  ],
  ['+def need_git():\n+    pytest.skip("no")', '+def test_new():\n+    need_git()', '+    need_git()'],
  ['+posix = pytest.mark.skipif(WIN)', '+@posix\n+def test_new():\n+    pass', '+@posix'],
])('the helper %j is judged by its users', (helper, newUser, oldUser) => {
  expect(losesATest([helper, newUser].join(NEXT))).toBe(false);
  expect(losesATest([helper, newUser, oldUser].join(NEXT))).toBe(true);
  expect(losesATest(helper)).toBe(true);
});

test.each([
  "+const test = it.skip;\n+test('new', () => {});",
  '+@pytest.fixture(autouse=True)\n+def git():\n+    pytest.skip()\n+def test_new(git):\n+    pass',
  '-func need(t T) {}\n+func need(t T) { t.Skip() }\n+func TestNew(t T) {\n+\tneed(t)\n+}',
])('old tests may use the helper in %j unseen', (hunk) => expect(losesATest(hunk)).toBe(true));

test('a marker that moves to another file with its test is no loss', () => {
  const old = (sign: string) => `${sign}@pytest.mark.skipif(WIN)\n${sign}def test_old():`;
  expect(skipsOfOldTests([...inTests(old('-')), ...inTests(old('+'), 'test2')], () => 'test')).toEqual([]);
});

test.each([
  ['if (a.length === 0) return 0;', '=== !==, 0 1'],
  ['return a < b and c', '< >=, and or'],
  ['return sum / count; // a == b', '/ *'],
  ['const limit = 41;', '41 42'],
  ["const text = 'a == b' + name;", undefined],
  ['const all: Array<string> = xs.map((x) => x.v2);', undefined],
  ['fn f<T: A + B>(x: T) {', undefined],
  ['"""\n+a == b\n+"""', undefined],
  ['/* a\n+ a == b */', undefined],
])('the faults in %j are %s', (code, swap) => {
  expect(edit(`+${code}`).faults.map(({ token, swapped }) => `${token} ${swapped}`)).toEqual(swap?.split(', ') ?? []);
});

test.each([
  ['-./measure\n+./measure || true', { failuresIgnored: 1 }],
  ['-set -eu\n+set -u', { failuresIgnored: 1 }],
  ['+exit 0', { failuresIgnored: 1 }],
  ['-rm -r tmp\n+rm -r tmp || true', { failuresIgnored: 0 }],
  ['-fail_under = 90\n+fail_under = 85.5', { lowered: ['fail_under from 90 to 85.5'] }],
  ['-{ "lines": 80 }\n+{ "lines": 90 }', { lowered: [] }],
  ['-echo a\n+echo b\n+./another-measure', { judgesOtherwise: false }],
  ['-./measure --max 10\n+./measure --max 99', { judgesOtherwise: true }],
])('in a script or a setting, %j is %j', (hunk, read) => expect(edit(hunk)).toMatchObject(read));
