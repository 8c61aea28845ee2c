import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';

const TWO = '- [ ] T1: First\n- [ ] T2: Second\n';

/** Plain ticks, until the next one would merge. */
async function toTheBrink(p) {
  for (let step = 0; step < 4; step++) await p.step();
}

test('a rename and a new caller, each green alone: the second is retested and fixed', async () => {
  const p = project({
    roadmap: TWO,
    files: {
      'lib.mjs': 'export const old = 1;\n',
      'check.mjs': "import { existsSync } from 'node:fs';\nif (existsSync('use.mjs')) await import('./use.mjs');\n",
    },
    agents: {
      implementer: (a) =>
        a.task === 'T1'
          ? a.write('lib.mjs', 'export const fresh = 1;\n')
          : a.write('use.mjs', "import { old } from './lib.mjs';\n"),
      fixer: (a) => a.replace('use.mjs', 'old', 'fresh'),
    },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect([p.onBase('lib.mjs'), p.onBase('use.mjs')]).toEqual([
    expect.stringContaining('fresh'),
    expect.stringContaining('fresh'),
  ]);
  expect(p.calls('fixer').map(({ prompt }) => prompt.includes('does not provide an export'))).toEqual([true]);
  expect([...p.calls('diagnoser'), ...p.calls('rebaser')]).toEqual([]);
});

test('a real conflict gets a rebaser, whose left-over markers are never committed', async () => {
  const p = project({
    roadmap: TWO,
    files: { 'shared.txt': 'old\n' },
    agents: {
      implementer: (a) => a.write('shared.txt'),
      rebaser: (a) =>
        a.turn === 1 ||
        a.read('ROADMAP.md').includes('<<<') ||
        !/^<{7} HEAD\n[^]*\(MERGE_HEAD\)\n/.test(a.read('shared.txt'))
          ? undefined
          : a.write('shared.txt', 'both\n'),
    },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect([p.onBase('shared.txt'), p.onBase('ROADMAP.md')]).toEqual(['both', TWO.replaceAll('[ ]', '[x]').trim()]);
  expect(p.calls('rebaser')[1].prompt).toContain('left conflict markers in shared.txt');
  expect(p.calls('reviewer')).toHaveLength(3);
});

test('a red base is repaired once, and charges no task', async () => {
  const p = project({
    roadmap: TWO,
    files: { BROKEN: '' },
    config: { limits: { fix_rounds: 0 } },
    agents: { implementer: (a) => (a.task.startsWith('repair') ? a.fs.rmSync('BROKEN') : a.write(`${a.task}.txt`)) },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.merged()).toEqual([
    expect.stringMatching(/^repair-\w+: Make the checks pass/),
    expect.any(String),
    expect.any(String),
  ]);
  expect(p.calls('implementer')).toHaveLength(3);
  expect(p.calls('implementer')[2].prompt).toContain('it is BROKEN');
});

test("a person's push after the sign-off is kept, and reviewed", async () => {
  const p = project();
  await toTheBrink(p);
  p.push({ 'by-hand.txt': 'by hand' }, 'orchestrator/T1');
  expect((await p.toIdle()).code).toBe(0);
  expect(p.filesOnBase()).toContain('by-hand.txt');
  expect(p.calls('reviewer').map(({ prompt }) => prompt.includes('by-hand.txt'))).toEqual([false, true]);
});

test('a merge that died before it was recorded is found; its revert does not land again until retry', async () => {
  const p = project();
  await toTheBrink(p);
  const before = p.ledger();
  const { actions } = await p.step();
  before.changes[0].merging = actions[0].sha;
  writeFiles(p.state(), { 'ledger.json': JSON.stringify(before) });
  p.push((clone) => p.gitIn(clone, 'revert', '--no-commit', 'HEAD'));

  expect((await p.toIdle()).code).toBe(3);
  expect(p.merged()).toHaveLength(2);
  expect(p.ledger().finished).toMatchObject([{ task: 'T1', end: 'merged' }]);
  // The base has changed the same lines since, and the worktree is collected all the same.
  expect(existsSync(p.worktree('T1'))).toBe(false);
  await p.run('retry', 'T1');
  expect((await p.json('tick', '--dry-run')).plan.dispatch).toEqual(['T1']);
});

test('a change does not bring back what the owner rewound', async () => {
  const p = project();
  p.push({ 'mistake.txt': 'a mistake' });
  await toTheBrink(p);
  p.push((clone) => p.gitIn(clone, 'reset', '--hard', 'HEAD~'));
  expect(await p.toIdle()).toMatchObject({ code: 3, stdout: expect.stringContaining('rewound') });
  expect(p.merged()).toEqual([]);
});

test("what the owner leaves in a worktree is neither tested, merged nor deleted; a check's strayFiles is cleared", async () => {
  const strayFiles =
    'require("fs").writeFileSync("coverage.out", process.env.ORCHESTRATOR_SHA + require("fs").readFileSync(".env"))';
  const p = project({ roadmap: TWO, files: { '.gitignore': '.env\n' } });
  p.configure({
    copy: ['.env'],
    checks: [
      ['node', 'check.mjs'],
      ['node', '-e', strayFiles],
    ],
  });
  writeFiles(p.root, { '.env': 'PORT=1' });
  await p.step();
  writeFiles(p.worktree('T1'), { BROKEN: 'a scratch file of the owner' });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.filesOnBase().filter((path) => /BROKEN|coverage|\.env/.test(path))).toEqual([]);
  expect(readFileSync(join(p.worktree('T1'), 'BROKEN'), 'utf8')).toBe('a scratch file of the owner');
  expect(existsSync(p.worktree('T2'))).toBe(false);
  expect((await p.json('status')).action_items).toMatchObject([
    { task: 'T1', message: expect.stringContaining('is kept') },
  ]);
});

test('a squash by hand during a fix keeps the worktree, and what the fixer then wrote', async () => {
  const p = project({
    agents: { reviewer: () => 'VERDICT: BLOCK no', fixer: async (a) => (await a.gate(), a.write('late.txt')) },
  });
  await toTheBrink(p);
  await p.run('tick');
  await until(() => p.calls('fixer').length === 1);
  p.push((clone) => p.gitIn(clone, 'merge', '--squash', 'origin/orchestrator/T1'));
  await p.run('tick');
  expect(existsSync(p.worktree('T1'))).toBe(true);
  p.open();
  expect(await p.toIdle()).toMatchObject({ code: 0, stdout: expect.stringContaining('is kept') });
  expect(existsSync(join(p.worktree('T1'), 'late.txt'))).toBe(true);
});
