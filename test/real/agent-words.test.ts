import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { until } from '../support/wait.ts';

const rolesFor = (p, task: string) =>
  p
    .calls()
    .filter((call) => call.task === task)
    .map(({ role }) => role);
const promptsOf = (p, role: string, task: string): string[] =>
  p
    .calls(role)
    .filter((call) => call.task === task)
    .map(({ prompt }) => prompt);
const itemsOf = async (p) =>
  Object.fromEntries((await p.json('status')).action_items.map(({ task, message }) => [task, message]));

test('an oddly worded answer costs at most one short request, and no attempt', async () => {
  const p = project({
    roadmap: ['FENCE', 'CHAT', 'BLOCK', 'EXIT', 'MUTE'].map((id) => `- [ ] ${id}-1: Part ${id}\n`).join(''),
    config: { limits: { fix_rounds: 0 } },
    agents: {
      implementer: (a) => {
        if (a.turn > 1) return 'RESULT: done';
        a.write(`${a.task}.txt`);
        if (a.task === 'FENCE-1') return '```\nRESULT: done - all tests pass\n```';
        return a.task === 'CHAT-1' ? 'I added the file.\nRESULT: done\nAnything else?' : undefined;
      },
      reviewer: (a) => {
        if (a.task === 'MUTE-1') return '';
        if (a.turn > 1) return 'VERDICT: SIGN-OFF';
        if (a.task === 'EXIT-1') process.exitCode = 1;
        if (a.task === 'BLOCK-1' || a.task === 'EXIT-1')
          return 'VERDICT: BLOCK it loses data\n\n1. BLOCK-1.txt:1 drops the table.';
        return a.task === 'CHAT-1' ? 'This looks right to me.' : 'Fine.\n```text\nVERDICT: SIGN-OFF\n```';
      },
    },
  });
  await p.toIdle();
  expect(await p.states()).toEqual({
    'FENCE-1': 'done',
    'CHAT-1': 'done',
    'BLOCK-1': 'blocked',
    'EXIT-1': 'blocked',
    'MUTE-1': 'blocked',
  });
  expect(rolesFor(p, 'FENCE-1')).toEqual(['implementer', 'reviewer']);
  expect(rolesFor(p, 'BLOCK-1')).toEqual(['implementer', 'reviewer']);
  expect(promptsOf(p, 'reviewer', 'MUTE-1').join()).not.toContain('This is what you wrote');

  expect(rolesFor(p, 'CHAT-1')).toEqual(['implementer', 'implementer', 'reviewer', 'reviewer']);
  const requests = ['implementer', 'reviewer'].map((role) => promptsOf(p, role, 'CHAT-1')[1]);
  expect(requests).toEqual([
    expect.stringContaining('I added the file.'),
    expect.stringContaining('looks right to me'),
  ]);
  for (const request of requests) expect(request.length).toBeLessThan(800);
  expect(readFileSync(p.state('events.jsonl'), 'utf8')).not.toMatch(/CHAT-1.*failed attempt/);
});

test("each role is told what it needs, even with the owner's own prompts", async () => {
  const skills = Object.fromEntries(
    ['planner', 'implementer', 'reviewer', 'fixer', 'rebaser'].map((role) => [
      `.orchestrator/skills/${role}/SKILL.md`,
      `---\nname: ${role}\n---\nBe our ${role}.\n`,
    ]),
  );
  const p = project({
    roadmap: '- [ ] T1: Store\n- [ ] T2: Report\n  - Depends on: T1\n',
    files: {
      'AGENTS.md': 'Use tabs.',
      '.github/CONTRIBUTING.md': 'Be kind.',
      '.changeset/config.json': '{}',
      ...skills,
    },
    config: { setup: [['node', '-e', '"install"']] },
    agents: {
      planner: (a) =>
        a.task === 'T1' && a.turn === 1 ? 'SQLite is simpler.\nRESULT: blocked Which database?' : 'Plan.',
      implementer: async (a) => {
        if (a.task === 'T1' && a.turn === 1)
          return 'Port 80 needs root.\nPort 8080 is taken.\nRESULT: blocked Which port?';
        a.write(`${a.task}.txt`);
        if (a.task === 'T2') await a.gate();
        return 'I added openStore().\nRESULT: done';
      },
      reviewer: (a) =>
        a.task === 'T1' && a.turn === 1 ? 'VERDICT: BLOCK it leaks\n\n1. T1.txt:1 never closes the store.' : undefined,
      rebaser: (a) => a.write('T2.txt', 'both'),
    },
  });
  p.configure({ roles: { planner: 'second', implementer: 'drafter', reviewer: 'second' } });
  await p.toIdle();
  expect((await itemsOf(p)).T1).toContain('Which database?');
  expect(rolesFor(p, 'T1')).toEqual(['planner']);
  await p.run('retry', 'T1', '--note', 'SQLite.');
  await p.toIdle();
  await p.run('retry', 'T1', '--note', 'Any port.');
  const running = p.toIdle();
  await until(() => promptsOf(p, 'implementer', 'T2').length > 0, 'the second task', 300_000);
  p.push({ 'T2.txt': 'theirs' });
  p.open();
  expect((await running).code).toBe(0);

  expect(promptsOf(p, 'planner', 'T1')[0]).toContain('RESULT: blocked <');
  expect(promptsOf(p, 'implementer', 'T1')[1]).toContain('Port 80 needs root.\nPort 8080 is taken.');
  expect(promptsOf(p, 'implementer', 'T2')[0]).toMatch(/T1, Store:\s+```\nI added openStore\(\)/);
  expect(promptsOf(p, 'reviewer', 'T1')[1]).toContain('never closes the store');
  expect(p.calls('diagnoser')).toEqual([]);
  for (const part of ['never closes the store', '+++ b/T1.txt', 'merge into `main`'])
    expect(p.calls('fixer')[0].prompt).toContain(part);
  expect(p.calls('rebaser')[0].prompt).toContain('All that you leave in your working directory is committed');
  for (const role of ['implementer', 'fixer', 'rebaser']) {
    const [{ prompt }] = p.calls(role);
    for (const part of ['install', '`AGENTS.md`', '`.github/CONTRIBUTING.md`', '`.changeset`', 'RESULT: done'])
      expect(prompt).toContain(part);
    expect(prompt.startsWith(`Be our ${role}.`)).toBe(true);
  }
});

test('a task is marked as already done only if its proofs pass and the reviewer agrees', async () => {
  const proof = (file: string) => `  - Proof: \`node ${file}\`\n`;
  const p = project({
    roadmap: [
      `- [ ] PROVEN-1: Greet\n${proof('greet.mjs')}`,
      '- [ ] SAID-1: Wave\n',
      '- [ ] NEXT-1: Bow\n  - Depends on: SAID-1\n',
      `- [ ] UNPROVEN-1: Sing\n${proof('sing.mjs')}`,
      '- [ ] DOUBTED-1: Dance\n',
    ].join(''),
    files: { 'greet.mjs': '' },
    agents: {
      implementer: (a) => {
        if (a.task === 'NEXT-1') return a.write('bow.txt');
        return a.task === 'PROVEN-1' ? 'RESULT: done' : 'See greet.mjs.\nRESULT: done already';
      },
      reviewer: (a) => (a.task === 'DOUBTED-1' ? 'VERDICT: BLOCK nothing dances' : undefined),
      fixer: (a) => (a.task === 'UNPROVEN-1' ? a.write('sing.mjs', '') : 'RESULT: blocked Which dance?'),
    },
  });
  await p.toIdle();
  expect(await p.states()).toEqual({
    'PROVEN-1': 'done',
    'SAID-1': 'done',
    'NEXT-1': 'done',
    'UNPROVEN-1': 'done',
    'DOUBTED-1': 'blocked',
  });
  expect(rolesFor(p, 'PROVEN-1')).toEqual(['implementer', 'reviewer']);
  expect(promptsOf(p, 'reviewer', 'SAID-1')[0]).toContain('judge the checkout, not the diff');
  expect(promptsOf(p, 'fixer', 'UNPROVEN-1')[0]).toContain('Write what the task still lacks');
  expect(p.filesOnBase()).toContain('sing.mjs');

  const said = 'already done, so no change was needed';
  expect((await p.run('why', 'PROVEN-1')).stdout).toContain(`${said}; 1 check and 1 proof passed; signed off`);
  expect((await p.run('why', 'UNPROVEN-1')).stdout).not.toContain(said);
  expect((await p.run('standup')).stdout).toMatch(new RegExp(`SAID-1.*${said}`));
});

test('a change whose very work reaches the base first ends as already done', async () => {
  const p = project({ agents: { implementer: async (a) => (await a.gate(), a.write('same.txt', 'same')) } });
  await p.run('tick');
  await until(() => p.calls().length > 0, 'the implementer');
  p.push({ 'same.txt': 'same' });
  p.open();
  expect((await p.toIdle()).code).toBe(0);
  // The first sign-off was for the work, and not for what the update has left of it.
  expect(rolesFor(p, 'T1')).toEqual(['implementer', 'reviewer', 'reviewer']);
  expect((await p.run('why', 'T1')).stdout).toContain('already done');
});

test("a tracker's task that is done already is closed there, after a review", async () => {
  const tracker = `const [, , ...told] = process.argv;
const [fs, file] = [require('fs'), process.env.HOME + '/told'];
if (told.length > 0) fs.writeFileSync(file, told.join(' '));
else console.log(fs.existsSync(file) ? '[]' : '[{ "id": "T1", "title": "Greet" }]');`;
  const p = project({
    files: { 'tracker.cjs': tracker },
    config: { roadmap: [{ command: [process.execPath, 'tracker.cjs'] }] },
    agents: { implementer: () => 'No change is needed: see greet.mjs.\nRESULT: done' },
  });
  await p.step();
  p.push({ 'other.txt': '' });
  const { code, stdout } = await p.toIdle();
  expect(code, stdout).toBe(0);
  expect(stdout).toContain('already done');
  expect(rolesFor(p, 'T1')).toEqual(['implementer', 'reviewer']);
  expect(promptsOf(p, 'implementer', 'T1')[0]).toContain('RESULT: done already');
  expect(readFileSync(`${p.home}/told`, 'utf8')).toMatch(/^done T1 \w{40}$/);
});
