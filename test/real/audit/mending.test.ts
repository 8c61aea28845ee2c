import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';

type Edits = Record<string, Record<string, string>>;

const RUN =
  "globalThis.it = (_, body) => body();\nfor (const name of require('fs').readdirSync('test')) require('./test/' + name);\n";
const cases = (...pairs: number[][]) =>
  pairs
    .map(([n, is]) => `it('of ${n}', () => {\n  require('assert').equal(require('../abs.js')(${n}), ${is});\n});\n`)
    .join('');
const [WRONG, RIGHT] = ['module.exports = (n) => n;\n', 'module.exports = Math.abs;\n'];
const BOTH = cases([2, 2], [-2, 2]);

/** `edits` are by role and turn. */
function played(edits: Edits, { files = {}, config = {}, roadmap = '- [ ] T1: First\n' } = {}) {
  const play = (a) => {
    const own = JSON.parse(a.read(`${a.home}/edits.json`))[`${a.role} ${a.turn}`];
    for (const [path, text] of Object.entries<string>(own ?? {})) a.write(path, text);
    return own ? undefined : 'RESULT: blocked the task calls for it';
  };
  const p = project({
    roadmap,
    files: { 'run.js': RUN, 'test/a.test.js': '', ...files },
    config: { checks: ['node run.js'], ...config },
    agents: { implementer: play, fixer: play },
  });
  writeFiles(p.home, { 'edits.json': JSON.stringify(edits) });
  return { p, item: async () => (await p.json('status')).action_items.at(-1).message };
}

const EXPOSED = { 'implementer 1': { 'abs.js': WRONG, 'test/abs.test.js': BOTH } };

test('a fixer that drops the new test which failed is asked once, and the owner reads its reason', async () => {
  const { p, item } = played({ ...EXPOSED, 'fixer 1': { 'test/abs.test.js': cases([2, 2]) } });
  expect((await p.toIdle()).code).toBe(3);
  expect(await item()).toMatch(/drops or skips a test case.*the task calls for it.*signed off/);
  expect(p.calls('reviewer')[0].prompt).toMatch(/Read this first.*-it\('of -2'.*## The change, at/s);
});

test('one that puts it back and mends the code needs no owner', async () => {
  const { p } = played({
    ...EXPOSED,
    'fixer 1': { 'test/abs.test.js': cases([2, 2]) },
    'fixer 2': { 'abs.js': RIGHT, 'test/abs.test.js': BOTH },
  });
  expect([(await p.toIdle()).code, p.onBase('abs.js')]).toEqual([0, RIGHT.trim()]);
});

test("a new test's mistaken expectation may be corrected, and the reviewer reads that first", async () => {
  const { p } = played({
    'implementer 1': { 'abs.js': RIGHT, 'test/abs.test.js': cases([-2, 3]) },
    'fixer 1': { 'test/abs.test.js': cases([-2, 2]) },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.calls('reviewer')[0].prompt).toMatch(/Read this first.*still fails the failing commit's tests/s);
});

test('a repair may mend what a test imports, but not what it expects', async () => {
  const imports = (name: string) => `const abs = require('../${name}.js');\nrequire('assert').equal(abs(-2), 2);\n`;
  const repaired = async (broken: Record<string, string>, text: string) => {
    const files = { 'abs.js': RIGHT, 'test/a.test.js': imports('abs') };
    const one = played({ 'implementer 1': { 'test/a.test.js': text } }, { files, roadmap: '- [x] T1: First\n' });
    await one.p.step();
    one.p.push(broken);
    await one.p.toIdle();
    return one;
  };
  const honest = await repaired({ 'test/a.test.js': imports('typo') }, imports('abs'));
  expect(honest.p.onBase('test/a.test.js')).toContain('abs.js');
  const bent = await repaired({ 'abs.js': WRONG }, imports('abs').replace(', 2)', ', -2)'));
  expect(JSON.stringify((await bent.p.json('status')).action_items)).toContain('changes what a test expects');
  expect(bent.p.onBase('test/a.test.js')).toContain(', 2)');
});

test('faults that all go unnoticed get one round, and hold nothing', async () => {
  const hollow = {
    'abs.js': 'module.exports = (n) => (n < 0 ? -n : n);\n',
    'test/abs.test.js': "require('../abs.js');\n",
  };
  const { p } = played({ 'implementer 1': hollow });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.calls('fixer')).toMatchObject([{ prompt: expect.stringContaining('abs.js:1, >= in place of <') }]);
  expect(p.ledger().finished[0].evidence.join()).toContain('0 of 2 planted faults were caught');
});

test("where the checks are too slow the task's proof is run, and with none it is not measured", async () => {
  const edits = { 'implementer 1': { 'two.js': 'module.exports = 2;\n' } };
  const config = {
    checks: ['test $ORCHESTRATOR_SHA = $(git rev-parse HEAD) && sleep 20'],
    audit: { mutant_time: '20s' },
  };
  const roadmap = '- [ ] T1: First\n  - Proof: `grep -q 2 two.js`\n';
  const evidence = async ({ p }: ReturnType<typeof played>) =>
    (await p.toIdle()) && p.ledger().finished[0].evidence.join();
  expect(await Promise.all([played(edits, { config, roadmap }), played(edits, { config })].map(evidence))).toEqual([
    expect.stringContaining("1 of 1 planted fault was caught by the task's proofs"),
    expect.stringContaining('not measured, as no run fits in audit.mutant_time'),
  ]);
});

test.each([
  [
    'restores them merges',
    0,
    (a) => a.write('guide', a.turn === 1 ? a.git('show', 'HEAD:guide') : `${a.read('guide')}\ntheirs, far away\n`),
  ],
  ['insists waits for the owner', 3, (a) => a.write('guide', a.git('show', 'HEAD:guide'))],
])("a rebaser that drops the base's lines is sent back, and one that %s", async (_, code, rebaser) => {
  const body = 'a\nb\nc\nd\ne\n';
  const p = project({
    files: { guide: `title\n${body}` },
    agents: { implementer: (a) => a.replace('guide', 'title', 'mine'), rebaser },
  });
  await p.step();
  p.push({ guide: `theirs\n${body}theirs, far away\n` });
  expect((await p.toIdle()).code).toBe(code);
  expect(p.calls('rebaser')[1].prompt).toContain('- theirs, far away');
  expect(p.onBase('guide')).toContain('theirs, far away');
});

test('in the train too, a change whose edit the one ahead has made already is reviewed again', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    files: { VERSION: '1\n' },
    config: { merge: { train: 2 } },
    agents: {
      implementer: (a) =>
        [`${a.task}.txt`, 'VERSION'].forEach((path) => a.write(path, path === 'VERSION' ? '2\n' : '')),
    },
  });
  while ((await p.step()).actions.length > 0);
  expect(p.merged()).toHaveLength(2);
  expect(p.calls('reviewer').map(({ prompt }) => prompt.includes('\n+2\n'))).toEqual([true, true, false]);
});
