import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

const commandsOf = async (p) => (await p.json('status')).action_items.map(({ command }) => command);
const callsOf = (p, role, task) => p.calls(role).filter((call) => call.task === task);
const agentWorks = (p, turn) => until(() => existsSync(join(p.worktree('T1'), `turn-${turn}`)), `turn ${turn}`);

const RUN_TESTS = `import assert from 'node:assert';
import fs from 'node:fs';
const test = (name, run) => run();
for (const file of fs.existsSync('test') ? fs.readdirSync('test') : []) eval(fs.readFileSync('test/' + file, 'utf8'));
`;

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('answer, overrule and release each do their one thing, and what was said is kept', async () => {
  const p = project({
    config: { limits: { fix_rounds: 0 } },
    agents: {
      implementer: (a) => (a.prompt.includes('8080') ? a.write('port.txt') : 'RESULT: blocked Which port?'),
      reviewer: () => 'VERDICT: BLOCK it is unwired',
    },
  });
  await p.run('hold', 't1');
  await p.toIdle();
  expect(await commandsOf(p)).toEqual(['orchestrator answer T1 "your answer"']);
  expect(await p.run('answer', 'T1', ' ')).toMatchObject({ code: 2, stderr: expect.stringContaining('empty') });
  expect(await p.run('answer', 'T1', '- 8080')).toMatchObject({ code: 2, stderr: expect.stringContaining('with --') });
  expect(await p.json('answer', 'T1', 'Use', '8080')).toMatchObject({ task: 'T1', verb: 'answer', effect: true });
  await p.toIdle();

  expect(await p.run('approve', 'T1')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/no effect.*overrule T1/),
  });
  const { next } = await p.json('overrule', 'T1', '--reason', 'main.js wires it');
  expect(next.command).toBe('orchestrator release T1');
  expect((await p.toIdle()).code).toBe(3);
  await p.run('release', 'T1');
  expect((await p.toIdle()).code).toBe(0);

  expect(p.gitIn(p.remote as string, 'log', '-1', '--format=%b', 'main')).toContain('main.js wires it');
  for (const view of ['why', 'logs'])
    expect((await p.run(view, 'T1')).stdout).toMatch(/^(?=.*Use 8080)(?=.*wires it)/s);
});

test('an agent is steered, stopped, cancelled and released, and loses none of its work', async () => {
  const p = project({
    agents: {
      implementer: async (a) => {
        a.write(`turn-${a.turn}`);
        if (a.turn < 3) await a.gate();
      },
    },
  });
  await p.run('tick');
  await agentWorks(p, 1);
  await p.run('note', 'T1', 'Leave the parser alone', '--now');
  expect(isAlive(p.calls()[0].pid)).toBe(false);
  await p.run('tick');
  await agentWorks(p, 2);
  expect(p.calls()[1].prompt).toContain('Leave the parser alone');

  expect((await p.run('stop', 'T1')).stdout).toContain('1 job ended');
  expect(isAlive(p.calls()[1].pid)).toBe(false);
  expect((await p.toIdle()).code).toBe(3);
  expect(await p.json('status')).toMatchObject({
    mode: 'running',
    action_items: [{ command: 'orchestrator release T1' }],
  });

  await p.run('cancel', 'T1');
  await p.toIdle();
  expect((await p.json('status')).action_items[0].message).toMatch(/orchestrator release T1.*for good/);
  expect((await p.run('release', 'T1')).stdout).toContain('lifted the stop and the cancel');
  expect((await p.toIdle()).code).toBe(0);
  expect(p.filesOnBase()).toEqual(expect.arrayContaining(['turn-1', 'turn-2', 'turn-3']));
});

test('tasks are finished by hand, started or not, and still pass the gates', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    config: { limits: { fix_rounds: 0 } },
    agents: { implementer: async (a) => (a.write('turn-1'), a.gate()) },
  });
  const take = async (task) => (await p.run('take', task)).stdout.split('\n').at(-1);
  const second = await take('T2');
  await p.run('tick');
  await agentWorks(p, 1);
  const first = await take('T1');
  expect(isAlive(p.calls()[0].pid)).toBe(false);
  writeFiles(first, { 'uncommitted.txt': 'mine\n', BROKEN: '' });
  for (const task of ['T1', 'T2']) await p.run('hand-back', task);
  expect((await p.toIdle()).code).toBe(3);
  expect((await p.json('why', 'T1')).chain[0].detail).toContain('failed');
  expect((await p.json('why', 'T2')).chain[0].detail).toContain('nothing outside the roadmap is changed');

  p.gitIn(first, 'rm', '--quiet', 'BROKEN');
  writeFiles(second, { 'committed.txt': 'mine\n' });
  p.gitIn(second, 'add', '--all');
  p.gitIn(second, 'commit', '--message', 'Mine');
  for (const task of ['T1', 'T2']) await p.run('hand-back', task);
  expect((await p.toIdle()).code).toBe(0);
  expect(p.filesOnBase()).toEqual(expect.arrayContaining(['turn-1', 'uncommitted.txt', 'committed.txt']));
  expect(p.onBase('ROADMAP.md')).toBe('- [x] T1: First\n- [x] T2: Second');
  expect(p.calls().map(({ role }) => role)).toEqual(['implementer', 'reviewer', 'reviewer']);
  expect((await p.run('why', 'T1')).stdout).toContain('by hand');
});

test('a task is reverted from between marked neighbours, with its test, and is done again with the reason', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after T1)\n',
    files: { 'check.mjs': RUN_TESTS },
    agents: {
      implementer: (a) => {
        a.write(`${a.task}.txt`);
        a.write(`test/${a.task}.test.js`, `test('it', () => assert(fs.existsSync('${a.task}.txt')));\n`);
      },
    },
  });
  await p.toIdle();
  const roadmap = '- [x] T0: Earlier\n- [x] T1: First, reworded\n- [x] T2: Second (after T1)';
  p.push({ 'ROADMAP.md': `${roadmap}\n` });
  expect((await p.run('revert', 't1', '--reason', 'It breaks logins')).stdout).toMatch(/depend on it, and stay: T2/);
  expect((await p.toIdle()).code).toBe(3);
  expect(p.onBase('ROADMAP.md')).toBe(roadmap.replace('[x] T1', '[ ] T1'));
  expect(p.filesOnBase().filter((path) => /T\d/.test(path))).toEqual(['T2.txt', 'test/T2.test.js']);
  expect(p.merged().at(-1)).toBe('Revert "T1: First"');
  expect(
    p
      .calls()
      .filter(({ task }) => task === 'revert-T1')
      .map(({ role }) => role),
  ).toEqual(['reviewer']);
  expect(await commandsOf(p)).toEqual(['orchestrator release T1']);

  await p.run('release', 'T1');
  expect((await p.toIdle()).code).toBe(0);
  expect(callsOf(p, 'implementer', 'T1')[1].prompt).toContain('It breaks logins');
  expect(p.onBase('ROADMAP.md')).toBe(roadmap);
});

test('a revert that conflicts in the code goes to an agent, and follows a base that moves', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after T1)\n',
    agents: { implementer: (a) => (a.task === 'revert-T1' ? a.fs.rmSync('T1.txt') : a.write(`${a.task}.txt`)) },
  });
  await p.run('stop', 'T2');
  await p.toIdle();
  p.push({ 'T1.txt': 'edited since\n' });
  await p.run('revert', 'T1');
  await p.run('hold', 'revert-T1');
  await p.toIdle();
  p.push({ 'ROADMAP.md': '- [x] T1: First\n- [x] T2: Second (after T1)\n' });
  await p.run('release', 'revert-T1');
  await p.toIdle();
  expect(p.filesOnBase()).not.toContain('T1.txt');
  expect(p.onBase('ROADMAP.md')).toBe('- [ ] T1: First\n- [x] T2: Second (after T1)');
});

test("a person's own revert closes ours, and undoing ours puts the task back at once", async () => {
  const p = project({ roadmap: '- [ ] T1: First\n' });
  const undoLast = () => p.push((clone) => p.gitIn(clone, 'revert', '--no-edit', 'HEAD'));
  await p.toIdle();
  await p.run('revert', 'T1');
  await p.run('hold', 'revert-T1');
  await p.toIdle();
  undoLast();
  await p.toIdle();
  expect([p.ledger().changes, p.calls('fixer')]).toEqual([[], []]);
  expect(await commandsOf(p)).toEqual(['orchestrator release T1']);

  await p.run('release', 'T1');
  await p.toIdle();
  await p.run('revert', 'T1');
  while (p.filesOnBase().includes('T1.txt')) await p.step();
  undoLast();
  p.push({ 'ROADMAP.md': '- [x] T1: First\n- [ ] T2: Second (after T1)\n' });
  expect((await p.toIdle()).code).toBe(0);
  expect(await p.states()).toEqual({ T1: 'done', T2: 'done' });
  expect((await p.run('revert', 'T1')).code).toBe(0);
});

test('a harness that answers its test is back, and a CONTAMINATION halt stands', async () => {
  const p = project();
  await p.run('pause');
  const ledger = p.ledger();
  const login = { cause: 'login', detail: 'expired', at: Date.now(), until: Date.now() + 3_600_000, count: 1 };
  ledger.troubles = [{ action: 'job', subject: 'harness:second', ...login }];
  ledger.contamination = { task: 'T1', job: 'job', detail: 'strayed' };
  writeFiles(p.state(), { 'ledger.json': JSON.stringify(ledger) });

  expect(await commandsOf(p)).toContain('orchestrator harness test second');
  await p.run('harness', 'test', 'second');
  expect(JSON.parse(readFileSync(p.state('ledger.json'), 'utf8'))).toMatchObject({
    mode: 'paused',
    contamination: { task: 'T1' },
    troubles: [],
  });
  expect((await p.run('resume')).stdout).toContain('lifted the pause and the CONTAMINATION halt');
  expect(await p.json('resume')).toMatchObject({ effect: false, lifted: [] });
});
