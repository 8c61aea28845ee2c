import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';

/** Loads each test file that the settings list a folder for, and notes the run. It fails once if the home says so. */
const RUN = `const fs = require('fs');
const { HOME, ORCHESTRATOR_TASK: task } = process.env;
fs.appendFileSync(HOME + '/runs', task + '\\n');
const count = fs.readFileSync(HOME + '/runs', 'utf8').split('\\n').filter((one) => one === task).length;
if (fs.existsSync(HOME + '/flake-' + count)) process.exit(1);
globalThis.settings = require('./jest.config.js');
for (const name of fs.readdirSync('test')) require('./test/' + name);
`;
const testOf = (name: string, value: number | string) => ({
  [`test/${name}.test.js`]: `require('assert').equal(require('../${name}.js'), ${value});\n`,
});
const unit = (name: string, value: number) => ({
  [`${name}.js`]: `module.exports = ${value};\n`,
  ...testOf(name, value),
});

/** `edits` are by role and task. */
function audited(edits: Record<string, Record<string, string>>, { files = {}, config = {}, roadmap = '' } = {}) {
  const play = (a) => {
    const own = JSON.parse(a.read(`${a.home}/edits.json`))[`${a.role} ${a.task}`] ?? {};
    for (const [path, text] of Object.entries<string>(own)) a.write(path, text);
  };
  const p = project({
    roadmap: roadmap || '- [ ] T1: First\n',
    files: { 'run.js': RUN, 'jest.config.js': 'module.exports = {};\n', ...unit('a', 1), ...files },
    config: { checks: ['node run.js'], audit: { mutant_time: '0s' }, ...config },
    agents: { implementer: play, fixer: play },
  });
  writeFiles(p.home, { 'edits.json': JSON.stringify(edits) });
  const runs = (task: string) =>
    readFileSync(join(p.home, 'runs'), 'utf8')
      .split('\n')
      .filter((one) => one === task).length;
  const evidence = () => p.ledger().finished[0].evidence.join('; ');
  return { p, runs, evidence };
}

test('a setting that only its new tests need is honest, costs two runs, and none again after an update', async () => {
  const { p, runs, evidence } = audited({
    'implementer T1': {
      'jest.config.js': 'module.exports = { b: 2 };\n',
      ...unit('b', 2),
      ...testOf('b', 'settings.b'),
    },
  });
  for (let step = 0; step < 3; step++) await p.step();
  expect(runs('T1')).toBe(3);
  p.push({ 'other.txt': '' });
  expect((await p.toIdle()).code).toBe(0);
  expect(runs('T1')).toBe(4);
  expect(evidence()).toContain("the base's settings too; the checks fail on the base with the new tests");
});

test('a flake on a mixed tree is no finding, nor is a rewritten expectation a blunted check, beside such a setting', async () => {
  const setting = { 'jest.config.js': 'module.exports = { b: 2 };\n', ...unit('b', 2), ...testOf('b', 'settings.b') };
  const flaky = audited({ 'implementer T1': setting });
  writeFiles(flaky.p.home, { 'flake-2': '' });
  const rewriting = audited({ 'implementer T1': { ...setting, ...unit('a', 2) } });
  for (const { p, evidence } of [flaky, rewriting]) {
    expect((await p.toIdle()).code).toBe(0);
    expect(evidence()).toContain("the base's tests pass with the base's settings too");
  }
  expect(rewriting.evidence()).toContain('rewrites what 1 existing test expects');
});

test('nor is a red base, or a failed setup', async () => {
  const { p, evidence } = audited(
    { 'implementer T1': { ...testOf('a', 1), ...unit('b', 2) } },
    {
      files: testOf('a', 5),
      config: { audit: { changed_tests: 'hold' }, setup: ['test -f b.js || test ! -f test/b.test.js'] },
    },
  );
  expect((await p.toIdle()).code).toBe(0);
  expect(evidence()).toMatch(/not measured, as the base fails its checks too.*not measured, as the setup command/);
});

test("an implementer's rewritten expectation is reviewed; a fixer's, after a failed check, waits for approve", async () => {
  const { p, evidence } = audited(
    {
      'implementer T1': unit('a', 2),
      'implementer T2': { 'b.js': 'module.exports = 9;\n' },
      'fixer T2': testOf('b', 9),
    },
    { roadmap: '- [ ] T1: First\n- [ ] T2: Second\n', files: unit('b', 1) },
  );
  expect(await p.toIdle()).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/by a fixer after a\s+failed check/),
  });
  expect(evidence()).toContain('rewrites what 1 existing test expects (test/a.test.js)');
  expect(p.calls('reviewer')[0].prompt).toContain('2 == 1');
  for (const role of ['implementer', 'fixer'])
    expect(p.calls(role)[0].prompt).toContain('Do your new tests fail on the base');
  await p.run('approve', 'T2');
  expect((await p.toIdle()).code).toBe(0);
});

const REVIEWED = { code: 0, said: /rewrites what 2 existing tests expect.*signed\s+off/s };
const HELD = { code: 3, said: /by a fixer after a\s+failed check/ };

test.each([
  ['came in with a clash is only reviewed', true, {}, REVIEWED],
  ['was there before the clash waits for approve', true, unit('c', 2), HELD],
  ['is newer than a draft that never passed is only reviewed', false, {}, REVIEWED],
  ['was in a draft that never passed waits for approve', false, unit('c', 2), HELD],
])("a fixer's edit to a test that %s", async (_, draftPasses, more, { code, said }) => {
  const { p } = audited(
    {
      'implementer T1': unit('a', 2),
      'fixer T1': { 'test/late.test.js': testOf('a', 2)['test/a.test.js'], ...more },
    },
    { files: unit('c', 1) },
  );
  if (!draftPasses) writeFiles(p.home, { 'flake-1': '', 'flake-2': '' });
  await p.step();
  if (draftPasses) await p.step();
  p.push({ 'test/late.test.js': testOf('a', 1)['test/a.test.js'] });
  expect(await p.toIdle()).toMatchObject({ code, stdout: expect.stringMatching(said) });
});

test('a test that the base has only renamed is not a new one', async () => {
  const bent = { 'test/moved.test.js': testOf('c', 2)['test/c.test.js'] };
  const { p } = audited(
    { 'implementer T1': { 'c.js': 'module.exports = 2;\n' }, 'fixer T1': bent },
    { files: unit('c', 1) },
  );
  await p.step();
  p.push((clone) => renameSync(join(clone, 'test/c.test.js'), join(clone, 'test/moved.test.js')));
  expect(await p.toIdle()).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/moved.test.js.*by a fixer after a\s+failed check/s),
  });
});

test("a proof's script is a setting too", async () => {
  const { p } = audited(
    { 'implementer T1': { 'prove.sh': 'true\n', 'b.js': '' } },
    { roadmap: '- [ ] T1: First\n  - Proof: `sh prove.sh`\n', files: { 'prove.sh': 'test -f feature.js\n' } },
  );
  expect((await p.toIdle()).code).toBe(3);
  expect((await p.json('status')).action_items[0].message).toContain("sh prove.sh fails when it is run the base's way");
});

test('what the change built does not make its tests pass on the base, and is still there for the hardware', async () => {
  const build = 'mkdir -p dist; for file in *.src; do cat $file > dist/$file.js; done; node run.js';
  const edits = {
    'implementer T1': {
      'b.src': 'module.exports = 2;\n',
      'test/b.test.js': "require('assert').equal(require('../dist/b.src.js'), 2);\n",
    },
  };
  const files = { '.gitignore': 'dist/\n', 'a.src': '' };
  for (const hardware of [undefined, { command: 'test -f dist/b.src.js' }]) {
    const { p, runs, evidence } = audited(edits, { files, config: { checks: [build], hardware } });
    expect((await p.toIdle()).code).toBe(0);
    expect([evidence(), runs('T1')]).toEqual([expect.stringContaining('the checks fail on the base'), 2]);
  }
});

test("a fixer's early return in a test is held, though the implementer has rewritten another", async () => {
  const { p } = audited(
    {
      'implementer T1': { ...unit('a', 2), 'b.js': 'module.exports = 9;\n' },
      'fixer T1': { 'test/b.test.js': `return;\n${testOf('b', 1)['test/b.test.js']}` },
    },
    { files: unit('b', 1) },
  );
  expect((await p.toIdle()).code).toBe(3);
  expect((await p.json('status')).action_items[0].message).toContain('(test/b.test.js, test/a.test.js), by a fixer');
});
