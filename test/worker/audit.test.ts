import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { describeAnswer } from '../../src/model/audit.ts';
import { fileKinds } from '../../src/worker/audit/layouts.ts';
import { withBaseSettings } from '../../src/worker/audit/manifests.ts';
import { deletedTests, planAudit } from '../../src/worker/audit/questions.ts';
import { writeReadableDiff } from '../../src/worker/audit/readable-diff.ts';
import { dropsCase } from '../../src/worker/audit/replay.ts';
import { judgesOf, programsOf } from '../../src/worker/audit/scripts.ts';
import { surveyBetween } from '../../src/worker/audit/survey.ts';
import { codeIn, countTests, ignoresFailure } from '../../src/worker/audit/test-lines.ts';
import { isolatedEnv } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

test.each(
  Object.entries({
    test: `src/a.test.tsx test/helper.js src/__snapshots__/a.snap test/fixtures/page.md tests/test_a.py app/tests.py a_test.go
      pkg/testdata/in.txt tests/cli.rs src/test/java/A.java src/LoginIT.java a_unittest.cc tests/a.c spec/a_spec.rb test/a_test.exs qa/a.txt`,
    setting: `jest.config.js web/vitest.config.mts .mocharc.yml tests/conftest.py pytest.ini .golangci.yml .cargo/config.toml .rspec
      test/test_helper.exs tools/qa.cfg run.js run_tests.py vitest.shared.ts jest.config.base.js`,
    manifest:
      'package.json pnpm-lock.yaml pyproject.toml requirements-test.txt go.sum Cargo.toml pom.xml tests/CMakeLists.txt mix.exs',
    document: 'README.md test/README.md specs/001/plan.md',
    source:
      'src/job-spec.ts src/latest.js api.spec.yaml src/contest/a.py src/a/tests.rs src/Audit.java src/test-helpers.ts',
  }),
)('what is a %s', (kind, paths) => {
  const kindOf = fileKinds({ tests: ['qa'], settings: ['tools/*.cfg'] }, ['run.js', 'run_tests.py', 'app/tests.py']);
  expect(paths.split(/\s+/).filter((path) => kindOf(path) !== kind)).toEqual([]);
});

test.each([
  ["it('a', () => expect(a).toEqual(expect.any(String)));", 1, 1],
  ['test.each([', 1, 0],
  ["require('assert').ok(a); assert.equal(a, 1)", 0, 2],
  ["import assert from 'node:assert';", 0, 0],
  ['// expect(a).toBe(1)', 0, 0],
  ['const code = "it(\'a\'); expect(a)"; /a/.test(b)', 0, 0],
  ['async def test_a():', 1, 0],
  ['    assert a == 1', 0, 1],
  ['func TestA(t *testing.T) { t.Errorf("a"); t.Fatal(err) }', 1, 1],
  ['#[tokio::test] fn a() { assert_eq!(a.expect("a"), 1) }', 1, 1],
  ['@Test void a() { assertThat(a).isTrue(); }', 1, 1],
  ['TEST_F(A, b) { EXPECT_EQ(a, 1); }', 1, 1],
  ["  it 'adds' do expect(a).to eq 1 end", 1, 1],
  ['  test "adds" do', 1, 0],
  ['    refute a', 0, 1],
])('%s has %i cases and %i assertions', (line, cases, assertions) => {
  expect(countTests(codeIn(line))).toEqual({ cases, assertions });
});

test('a command runs its program, not its arguments', () => {
  expect(programsOf('CI=1 ./a.sh src/x.js && cd web; node --trace-warnings run.js y.js')).toEqual([
    'a.sh',
    'web/run.js',
  ]);
});

describe.each([
  ['package.json', (test, dep) => `${JSON.stringify({ scripts: { test }, dependencies: { dep } }, null, 2)}\n`],
  ['setup.cfg', (test, dep) => `[options]\ninstall_requires = ${dep}\n[tool:pytest]\naddopts = ${test}\n`],
  [
    'pom.xml',
    (test, dep) =>
      `<plugin>${dep}</plugin>\n<plugin>\n<artifactId>maven-surefire-plugin</artifactId>${test}</plugin>\n`,
  ],
  ['build.gradle', (test, dep) => `dependencies {\n  testImplementation '${dep}'\n}\ntest {\n  exclude '${test}'\n}\n`],
  ['CMakeLists.txt', (test, dep) => `find_package(${dep})\nadd_test(NAME a\n  COMMAND ${test})\n`],
  ['Makefile', (test, dep) => `all: ${dep}\n\tcc a.c\ntest: all\n\t./run ${test}\n`],
  ['mix.exs', (test, dep) => `[\n  test: ["${test}"],\n  deps: [${dep}]\n]\n`],
  [
    'vite.config.ts',
    (test, dep) => `export default {\n  test: {\n    exclude: ['${test}'],\n  },\n  plugins: [${dep}],\n};\n`,
  ],
  ['vite.config.js', (test, dep) => `export default { test: { include: ['*.{${test}}'] }, plugins: [${dep}] };\n`],
])('in %s', (path, write) => {
  test('a dependency is no setting, and stays when the settings are put back', () => {
    expect(withBaseSettings(path, write('strict', 'one'), write('strict', 'two'))).toBeUndefined();
    expect(withBaseSettings(path, write('strict', 'one'), write('lax', 'two').replaceAll('\n', '\r\n')).text).toBe(
      write('strict', 'two'),
    );
  });
});

describe.each([
  [
    'pyproject.toml',
    (test, dep) => `[tool.pytest.ini_options]\naddopts = "${test}"\n[project]\ndependencies = ["${dep}"]\n`,
  ],
  ['pyproject.toml', (test, dep) => `  [tool.coverage.report]\n  omit = "${test}"\n  [project]\n  name = "${dep}"\n`],
  [
    'pyproject.toml',
    (test, dep) => `\uFEFF[tool]\npytest.ini_options.addopts = "${test}"\npoetry = { dep = "${dep}" }\n`,
  ],
  [
    'pyproject.toml',
    (test, dep) => `[ tool . "hatch" .envs.ci]\nscripts.test = "${test}"\ndependencies = ["${dep}"]\n`,
  ],
  [
    'Cargo.toml',
    (test, dep) =>
      `[lib]\ntest = false\npath = "a"\n[[test]]\nname = "a"\n[[test]]\nname = "${test}"\n[dependencies]\ndep = "${dep}"\n`,
  ],
])('in %s, however its tables are written (%#)', (path, write) => {
  test('a dependency is no setting, and stays when the settings are put back', () => {
    expect(withBaseSettings(path, write('strict', 'one'), write('strict', 'two'))).toBeUndefined();
    const { text } = withBaseSettings(path, write('strict', 'one'), write('lax', 'two').replaceAll('\n', '\r\n'));
    expect(parseToml(text)).toEqual(parseToml(write('strict', 'two').trim()));
    expect(withBaseSettings(path, write('strict', 'one'), write('lax', 'one')).text).toBe(write('strict', 'one'));
  });
});

test.each([
  ['Cargo.toml', (names) => `[workspace]\nmembers = ${JSON.stringify(names)}\n`],
  ['go.work', (names) => `go 1.21\nuse (\n${names.map((name) => `\t./${name}\n`).join('')})\n`],
  ['settings.gradle', (names) => `include ${names.map((name) => `'${name}'`).join(', ')}\n`],
  ['pom.xml', (names) => `<modules>${names.map((name) => `<module>${name}</module>`).join('')}</modules>\n`],
])('a module that joins the workspace in %s is no setting, and one that is left out is put back', (path, write) => {
  expect(withBaseSettings(path, write(['core', 'slow']), write(['core', 'slow', 'fresh']))).toBeUndefined();
  const { text } = withBaseSettings(path, write(['core', 'slow']), write(['core', 'fresh']));
  expect(text.match(/core|slow|fresh/g).toSorted()).toEqual(['core', 'fresh', 'slow']);
});

test.each([
  ['sh accept.sh', ['accept.sh']],
  ['node tools/verify.js --all', ['tools/verify.js']],
  ['./deploy.sh --dry-run', []],
  ['node tools/runTests.js', ['tools/runTests.js']],
  ['python report.py', []],
  ...['inspect', 'discover', 'checkout', 'approve', 'latest'].map((name): [string, string[]] => [
    `node bin/${name}.js --json`,
    [],
  ]),
  ['node cli.js | grep usage', []],
])('the proof %s is judged by %j', (proof, judges) => expect(judgesOf(proof)).toEqual(judges));

test("a new script is no setting, unless it is an old one's hook", () => {
  const base = '{ "scripts": { "test": "a" } }';
  expect(withBaseSettings('package.json', base, '{ "scripts": { "test": "a", "e2e": "b" } }')).toBeUndefined();
  expect(
    withBaseSettings('package.json', base, '{ "scripts": { "test": "a", "pretest": "rm -r test" } }').names,
  ).toEqual(['pretest']);
});

test('a package that joins a workspace is no setting, and one that is left out is put back', () => {
  const yaml = (...globs) => `packages:\n${globs.map((glob) => `  - "${glob}"\n`).join('')}`;
  const restored = (...globs) => withBaseSettings('pnpm-workspace.yaml', yaml('a/*', 'b'), yaml(...globs));
  expect(restored('a/*', 'b', 'c')).toBeUndefined();
  expect(parse(restored('a/*', 'c').text).packages).toEqual(['a/*', 'c', 'b']);
  expect(parse(restored('a/*', 'b', '!a/slow').text).packages).toEqual(['a/*', 'b']);
  const npm = withBaseSettings('package.json', '{ "workspaces": ["a", "b"] }', '{ "workspaces": ["a"] }');
  expect(JSON.parse(npm.text).workspaces).toEqual(['a', 'b']);
});

test.each([
  ['"test": "vitest || echo \\"some failed\\"",', true],
  ['pytest || true # flaky', true],
  ['\tgo test ./... ; exit 0', true],
  ['pytest || echo "failed"; exit 1', false],
  ['pytest || { echo failed; exit 1; }', false],
  ['"test": "rm -r tmp || true && vitest",', false],
])('whether %s ignores a failure', (line, ignores) => {
  expect(ignoresFailure(line)).toBe(ignores);
});

const unit = (name: string, value = 1) => `it('${name}', () => {\n  expect(${name}()).toBe(${value});\n});\n`;
const BASE = {
  '.gitattributes': 'test/** -diff\n*.rs diff=rust\n',
  Makefile: 'check:\n\t@./tools/smoke.sh\n\t./tools/app.sh\n',
  'tools/smoke.sh': '1\n',
  'tools/app.sh': '1\n',
  'src/a/tests.rs': '#[test]\nfn a() {\n    assert!(a());\n}\n',
  'package.json': '{\n  "scripts": { "test": "node run.js", "build": "node build.js" }\n}\n',
  'run.js': '1\n',
  'test/a.golden': '1\n',
  'build.js': '1\n',
  'src/a.js': '1\n',
  'src/lib.rs': 'fn a() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert!(a());\n    }\n}\n',
  'test/a.test.js': ['a', 'b', 'c'].map((name) => unit(name)).join(''),
};

/** Commits the base and the edits. A file with no content is deleted. */
function commitChange(edits: Record<string, string | Uint8Array | null>, base: Record<string, string> = BASE) {
  const root = join(tempDir(), 'repo');
  const env = isolatedEnv(join(root, '..'));
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root, env, stdio: 'pipe' });
  writeFiles(root, base);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Base']]) git(...args);
  for (const [path, text] of Object.entries(edits)) {
    if (text === null) rmSync(join(root, path));
    else writeFiles(root, { [path]: text });
  }
  for (const args of [
    ['add', '.'],
    ['commit', '-m', 'Change'],
  ])
    git(...args);
  return root;
}

const REWORDED = 'edits the tests in test/a.test.js, which is not measured, as it changes no code to try them on';
const IGNORE = '[tool:pytest]\naddopts = --ignore test\n';
const source = { 'src/a.js': '2\n' };
test.each([
  ['documents alone', { 'README.md': 'a' }, []],
  ['tests alone', { 'test/d.test.js': unit('d') }, []],
  ['a feature', { ...source, 'test/d.test.js': unit('d') }, ['can-fail']],
  ['a build script is source', { 'build.js': '2\n' }, ['adds no test']],
  ['a script that the test script runs', { ...source, 'run.js': '2\n' }, ['blunted', 'adds no test']],
  ["a new package's own settings", { 'web/vitest.config.js': '', 'web/a.js': '' }, ['adds no test']],
  ['a script that a recipe runs', { ...source, 'tools/smoke.sh': '2\n' }, ['blunted', 'adds no test']],
  ['the program that a recipe tries', { 'tools/app.sh': '2\n' }, ['adds no test']],
  ['settings in a new manifest', { ...source, 'setup.cfg': IGNORE }, ['blunted', 'adds no test']],
  ["settings in a new package's manifest", { ...source, 'py/setup.cfg': IGNORE }, ['adds no test']],
  [
    'an assertion that is loosened while the code stays',
    { 'test/a.test.js': BASE['test/a.test.js'].replace('toBe(1)', 'toBeDefined()') },
    [REWORDED],
  ],
  ...['src/lib.rs', 'src/a/tests.rs'].map((path): [string, Record<string, string>, string[]] => [
    `an assertion lost from ${path}, under diff=rust`,
    { [path]: BASE[path].replace(/ *assert.*\n/, '') },
    [
      `removes 1 assertion from ${path}`,
      `edits the tests in ${path}, which is not measured, as they are inside source files`,
      'adds no test',
    ],
  ]),
  ['a golden file of one digit', { ...source, 'test/a.golden': '2\n' }, ['rewritten', 'adds no test']],
  ['a golden file left blank', { 'test/a.golden': '   \n' }, ['deleted test/a.golden']],
  ['a new setting', { ...source, 'test/conftest.py': '' }, ['blunted', 'adds no test']],
  [
    'an ignored failure, while all passes',
    { 'package.json': BASE['package.json'].replace('run.js', 'run.js || true') },
    ['blunts the checks in package.json: a failure of the tests is ignored'],
  ],
  [
    'a changed expectation',
    { ...source, 'test/a.test.js': unit('a', 2) + unit('b') + unit('c') },
    ['rewritten', 'adds no test'],
  ],
  [
    'a file split in three',
    {
      'test/a.test.js': null,
      ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`test/${name}/x.test.js`, unit(name)])),
    },
    [],
  ],
  [
    'a file replaced by other tests',
    { 'test/a.test.js': null, 'test/x.test.js': 'test("x", () => assert(x));\n'.repeat(3) },
    ['deleted test/a.test.js'],
  ],
  [
    'a rename to what no runner looks for',
    { 'test/a.test.js': null, 'test/a.js': BASE['test/a.test.js'] },
    ['deleted test/a.test.js'],
  ],
  [
    'an assertion that is commented out, beside a NUL',
    { 'test/a.test.js': BASE['test/a.test.js'].replace('  expect', '// \0 expect') },
    ['removes 1 assertion from test/a.test.js', REWORDED],
  ],
  [
    'a skip under -diff',
    { 'test/a.test.js': BASE['test/a.test.js'].replace('it(', 'it.skipIf(a)(') },
    ['skip test/a.test.js', REWORDED],
  ],
  ['a new file that runs only where it can', { 'test/d.test.js': unit('d').replace('it(', 'it.skipIf(a)(') }, []],
  [
    'tests inside a source file',
    { 'src/lib.rs': BASE['src/lib.rs'].replace(/\}\n$/, '    #[test]\n    fn b() {}\n}\n') },
    ['whether the new tests can fail is not measured, as they are inside source files'],
  ],
  [
    'a test lost from a source file',
    { 'src/lib.rs': BASE['src/lib.rs'].replace('    #[test]\n', '') },
    [
      'removes 1 test case from src/lib.rs',
      'edits the tests in src/lib.rs, which is not measured, as they are inside source files',
      'adds no test',
    ],
  ],
])('%s', async (_, edits, expected) => {
  const root = commitChange(edits);
  const change = { root, base: 'HEAD^', sha: 'HEAD', files: Object.keys(edits) };
  const audit = { enabled: true, changed_tests: 'review' as const, mutant_time: 0, tests: [], settings: [] };
  const survey = await surveyBetween(
    { ...change, audit, checks: ['npm test', 'make check'], proofs: [] },
    join(root, '../patch'),
  );
  const { answers, runs } = planAudit(survey, true);
  const holds = [
    ...deletedTests(survey).map((path) => `deleted ${path}`),
    ...survey.skips.map((path) => `skip ${path}`),
  ];
  expect([...holds, ...runs, ...answers.map(describeAnswer)]).toEqual(expected);
});

test('a reader sees text that git calls binary, and no file that is', async () => {
  const logo = Uint8Array.from({ length: 3000 }, (_, index) => index * 7);
  const root = commitChange({
    'test/a.test.js': 'marked\n',
    'src/a.js': `${'hidden();\n'.repeat(9)}// \0\n`,
    'logo.png': logo,
  });
  await writeReadableDiff(root, 'HEAD^', 'HEAD', join(root, '../diff'));
  const diff = readFileSync(join(root, '../diff'), 'utf8');
  expect(diff).toMatch(/logo\.png\nBinary files differ\ndiff.*\+hidden\(\).*\+marked/s);
  expect(diff).not.toContain('\0');
});

const RIG = {
  Makefile:
    'RUN = $(PYTHON) hw/run.py\nbench: warm\n\t$(RUN)\nwarm:\n\t@./hw.sh\naccept:\n\t./run-hw\nship:\n\t./ship.sh\n',
  justfile: 'rig device="0":\n  ./hw.sh\n',
  'package.json': '{ "scripts": { "hw": "npm run rig", "rig": "sh hw.sh" } }\n',
  'hw.sh': '. "$(dirname "$0")/hw/lib.sh"\ngrep -q right kernel.txt\n',
  'run-hw': '#!/bin/sh\ntimeout 9 python hw/run.py\n',
  ...Object.fromEntries(['hw/lib.sh', 'hw/run.py', 'ship.sh', 'kernel.txt', 'report.py'].map((path) => [path, 'a\n'])),
};
test.each([
  ['hardware', 'make bench', 'Makefile', 'reviewed'],
  ['hardware', 'make bench', 'hw.sh', 'held'],
  ['hardware', 'make bench', 'hw/run.py', 'reviewed'],
  ['hardware', 'make bench', 'ship.sh', 'free'],
  ['hardware', 'make bench', 'kernel.txt', 'free'],
  ['hardware', 'just rig', 'hw.sh', 'held'],
  ['hardware', 'npm run hw', 'hw.sh', 'held'],
  ['hardware', 'npm run hw', 'hw/lib.sh', 'reviewed'],
  ['hardware', './run-hw --quick', 'run-hw', 'reviewed'],
  ['hardware', './run-hw --quick', 'hw/run.py', 'reviewed'],
  ['hardware', 'srun python -m hw.run --device 0', 'hw/run.py', 'reviewed'],
  ['proof', 'make accept', 'Makefile', 'reviewed'],
  ['proof', 'make accept', 'run-hw', 'reviewed'],
  ['proof', 'python report.py', 'report.py', 'reviewed'],
])('under the %s command %s, an edit of %s is %s', async (gate, command, path, expected) => {
  const root = commitChange({ [path]: 'other\n' }, RIG);
  const audit = { enabled: true, changed_tests: 'review' as const, mutant_time: 0, tests: [], settings: [] };
  const commands = gate === 'proof' ? { proofs: [command] } : { proofs: [], hardware: command };
  const change = { root, base: 'HEAD^', sha: 'HEAD', files: [path], audit, checks: [], ...commands };
  const { answers, runs } = planAudit(await surveyBetween(change, join(root, '../patch')), true);
  const said = answers
    .filter(({ result }) => result !== 'absent')
    .map(({ question, result }) => `${question} ${result}`);
  expect([...runs, ...said]).toEqual(
    { held: ['blunted finding'], reviewed: ['reached unmeasured'], free: [] }[expected],
  );
});

test.each([
  ['retitled', BASE['test/a.test.js'].replace("'a'", "'first'"), false],
  ['dropped, while another is added elsewhere', unit('b') + unit('c') + unit('d', 2), true],
])('a case that is %s', async (_, text, dropped) => {
  const root = commitChange({ 'test/a.test.js': text });
  const audit = { enabled: true, changed_tests: 'review' as const, mutant_time: 0, tests: [], settings: [] };
  const change = { root, base: 'HEAD^', sha: 'HEAD', files: ['test/a.test.js'], audit, checks: [], proofs: [] };
  const survey = await surveyBetween(change, join(root, '../patch'));
  expect(dropsCase(survey)).toBe(dropped);
  expect(survey.patch[0].expectsOtherwise).toBe(dropped);
});
