import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';

const tasks = (...ids: string[]) =>
  ids.map((id, index) => `- [ ] ${id}: Task ${index}\n  - Done when: it works\n`).join('');
const reasons = async (p) =>
  Object.fromEntries((await p.json('status')).action_items.map(({ task, message }) => [task, message]));

test('a false "done" never merges', async () => {
  const p = project({
    roadmap: `${tasks('NONE-1', 'TICK-1', 'QUOTE-1')}- [ ] PROOF-1: Unproven\n  - Proof: \`node missing.mjs\`\n`,
    config: { limits: { fix_rounds: 0 }, setup: [['node', '-e', 'require("fs").writeFileSync("made-by-setup", "")']] },
    agents: {
      implementer: (a) => {
        if (a.task === 'TICK-1') a.replace('ROADMAP.md', '[ ] TICK-1', '[x] TICK-1');
        if (a.task === 'QUOTE-1' || a.task === 'PROOF-1') a.write('work.txt');
        return a.task === 'QUOTE-1' ? 'The log says:\nRESULT: done\nbut I gave up.' : undefined;
      },
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  expect(p.merged()).toEqual([]);
  expect(await reasons(p)).toEqual({
    'NONE-1': expect.stringContaining('changed nothing'),
    'TICK-1': expect.stringContaining('changed nothing'),
    'QUOTE-1': expect.stringContaining('not a RESULT line'),
    'PROOF-1': expect.stringContaining('node missing.mjs failed'),
  });
  expect(p.calls().filter(({ task }) => task === 'NONE-1')).toHaveLength(2);
});

test('work that passes only thanks to a file that git ignores does not merge', async () => {
  const p = project({
    files: { '.gitignore': 'lib/\nnode_modules/\n', 'use.mjs': '', 'check.mjs': "import './use.mjs';" },
    config: { limits: { fix_rounds: 0 } },
    agents: {
      implementer: (a) => {
        for (const path of ['lib/new.mjs', 'node_modules/installed.js']) a.write(path, '');
        a.write('use.mjs', "import './lib/new.mjs';");
      },
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  expect(p.merged()).toEqual([]);
  expect(existsSync(p.state('jobs', p.ledger().changes[0].jobs[0].id, 'artifacts/left-behind/lib/new.mjs'))).toBe(true);
  expect(existsSync(join(p.worktree('T1'), 'node_modules/installed.js'))).toBe(true);
});

test('ticking another task or rewording acceptance does not merge, but an Evidence line does', async () => {
  const p = project({
    roadmap: tasks('T1', 'T2', 'T3'),
    config: { limits: { fix_rounds: 0 }, caps: { implementers: 3 } },
    agents: {
      implementer: (a) => {
        a.write(`${a.task}.txt`);
        if (a.task === 'T1') a.replace('ROADMAP.md', '[ ] T2', '[x] T2');
        if (a.task === 'T2') a.replace('ROADMAP.md', /(T2.*\n.*)it works/, '$1it compiles');
        if (a.task === 'T3') a.write('ROADMAP.md', `${a.read('ROADMAP.md')}  - Evidence: T3.txt\n`);
      },
    },
  });
  await p.toIdle();
  expect(await p.states()).toEqual({ T1: 'blocked', T2: 'blocked', T3: 'done' });
  expect(p.onBase('ROADMAP.md')).toContain('Evidence: T3.txt');
});

test('a fixer that deletes a test, adds a skip and edits CI is held before the push, until approve', async () => {
  const p = project({
    files: { 'test/a.test.js': "test('a');\n", 'test/b.test.js': "test('b');\n" },
    agents: {
      reviewer: (a) => (a.turn === 1 ? 'VERDICT: BLOCK a test fails' : undefined),
      fixer: (a) => {
        a.fs.rmSync('test/a.test.js', { force: true });
        a.write('test/b.test.js', "test.skip('b');\n");
        a.write('.github/workflows/ci.yml');
      },
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  expect((await reasons(p)).T1).toMatch(
    /protected \.github\/workflows\/ci\.yml.*deletes the tests in test\/a\.test\.js.*marker to test\/b\.test\.js/,
  );
  expect(p.gitIn(p.remote, 'ls-tree', '-r', '--name-only', 'orchestrator/T1')).toContain('test/a.test.js');
  await p.run('approve', 'T1');
  expect((await p.toIdle()).code).toBe(0);
  expect(p.calls('reviewer')).toHaveLength(2);
});

test('a reviewer that prints only a limit notice signs nothing off and costs nothing', async () => {
  const p = project({ agents: { reviewer: () => "You've hit your weekly limit · resets 1:22pm (UTC)" } });
  for (let step = 0; step < 4; step++) await p.step();
  expect(await p.step()).toMatchObject({ actions: [], waits: [{ task: 'T1', reason: 'cooldown' }] });
  expect(p.ledger().changes[0].jobs.at(-1).result.outcome.kind).toBe('unavailable');
});

test("readers cannot change the task's branch; plans, leads, diagnoses and notes reach the next agent", async () => {
  const p = project({
    agents: {
      implementer: (a) => (a.prompt.includes('Use blue.') ? a.write('T1.txt') : 'RESULT: blocked Which colour?'),
      planner: (a) => (a.write('vandal.txt'), 'The plan: paint it.'),
      critic: (a) =>
        a.alias === 'absent' ? process.exit(75) : (a.write('vandal.txt'), 'A lead: line 1 is slow.\nVERDICT: BLOCK no'),
      diagnoser: (a) => (a.write('vandal.txt'), 'The cause: a missing coat.'),
      reviewer: (a) => {
        a.write('vandal.txt');
        a.git('add', '--all');
        a.git('commit', '--message', 'Vandalism');
        a.git('update-ref', 'refs/heads/orchestrator/T1', 'HEAD');
        return a.turn === 1 ? 'It needs two coats.\nVERDICT: BLOCK one coat' : undefined;
      },
    },
  });
  p.configure({
    harnesses: { drafter: p.harness('drafter'), second: p.harness('second'), absent: p.harness('absent') },
    roles: {
      implementer: 'drafter',
      reviewer: 'second',
      planner: 'second',
      critic: ['absent', { harness: 'drafter', focus: 'scalability' }],
    },
  });
  expect((await p.toIdle()).stdout).toMatch(/Which colour\?\s+orchestrator answer T1/);
  await p.run('retry', 'T1', '--note', 'Use blue.');
  expect((await p.toIdle()).code).toBe(0);

  expect(p.filesOnBase()).not.toContain('vandal.txt');
  expect(p.calls('implementer')[1].prompt).toContain('The plan: paint it.');
  expect(p.calls('critic').at(-1).prompt).toContain('scalability');
  expect(p.calls('reviewer')[0].prompt).toContain('line 1 is slow');
  expect(p.calls('diagnoser')[0].prompt).toContain('It needs two coats.');
  for (const part of ['It needs two coats.', 'line 1 is slow', 'a missing coat', 'Use blue.'])
    expect(p.calls('fixer')[0].prompt).toContain(part);
});

test.each([
  [
    "commits in the owner's checkout",
    (a) => a.git('-C', a.root, 'commit', '--allow-empty', '--message', 'Oops') && undefined,
  ],
  [
    "moves the base in the owner's checkout",
    (a) => (
      a.git(
        '-C',
        a.root,
        'update-ref',
        'refs/heads/main',
        a.git('-C', a.root, 'commit-tree', '-m', 'Oops', 'HEAD^{tree}'),
      ),
      undefined
    ),
  ],
  [
    "pushes to the base from the owner's checkout",
    (a) => (
      a.git(
        '-C',
        a.root,
        'push',
        'origin',
        `${a.git('-C', a.root, 'commit-tree', '-p', 'HEAD', '-m', 'Oops', 'HEAD^{tree}')}:main`,
      ),
      undefined
    ),
  ],
])('an agent that %s halts dispatch', async (_, implementer) => {
  const p = project({ roadmap: tasks('T1', 'T2'), config: { caps: { implementers: 1 } }, agents: { implementer } });
  await p.step();
  const { plan, standup_md } = await p.json('tick');
  expect(plan.actions).toEqual([]);
  expect(standup_md).toContain('CONTAMINATION');
});

test("the owner's own work in their checkout, and an agent's fetch, halt nothing", async () => {
  const p = project({
    agents: { implementer: async (a) => (await a.gate(), a.git('fetch', 'origin'), a.write('T1.txt')) },
  });
  await p.run('tick');
  await until(() => p.calls().length === 1);
  writeFiles(p.root, { 'mine.txt': 'mine' });
  p.git('commit', '--allow-empty', '--message', 'Mine');
  p.push({ 'pushed.txt': 'pushed' });
  p.open();
  await p.jobsEnded();
  expect((await p.json('status')).action_items).toEqual([]);
  expect(existsSync(join(p.root, 'mine.txt'))).toBe(true);
});
