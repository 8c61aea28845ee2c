import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findProgram } from '../../../src/os/paths.ts';
import { needing } from '../../support/component.ts';
import { COMMAND, project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';
import { served } from '../../web/served.ts';

const LOOSE = '# Tides\n\n## Charts\n\n- [ ] Draw the chart\n\n## Learning goals\n\n- [ ] Payment integration\n';
const script = process.platform === 'linux' ? findProgram('script') : undefined;

test('a wish waits for the owner, also when the reviewer first mistakes its id, and the real task merges', async () => {
  const p = project({
    roadmap: LOOSE,
    agents: {
      reviewer: ({ task, turn }) =>
        task === 'plan-review'
          ? `NOT-WORK: ${turn === 1 ? 'payment' : 'payment-integration'} is a hope\nVERDICT: BLOCK a wish`
          : undefined,
    },
  });
  expect((await p.run('doctor', '--no-agents', '--no-checks')).stdout).toMatch(/2 tasks will wait.*check-plan/);
  expect((await p.toIdle()).code).toBe(3);
  expect(p.calls().map(({ role, task }) => `${role} ${task}`)).toEqual([
    'reviewer plan-review',
    'reviewer plan-review',
    'implementer draw-the-chart',
    'reviewer draw-the-chart',
  ]);
  expect(p.calls()[0].prompt).toMatch(/7\| ## Learning goals[^]*payment-integration {2}Payment integration/);
  expect(p.merged()).toHaveLength(1);
  expect((await p.json('status')).action_items).toMatchObject([
    { message: expect.stringContaining('is a hope'), command: 'orchestrator release payment-integration' },
  ]);
  expect((await p.run('logs', 'plan-review')).stdout).toContain('is a hope');
  const { send } = await served(p);
  expect((await send('/w/repo/task?id=plan-review')).text).toContain('the plan was reviewed');
});

test('check-plan reviews any roadmap in parts, turns to the next reviewer, and its questions hold their tasks', async () => {
  const p = project({
    roadmap: Array.from({ length: 81 }, (_, n) => `- [ ] T${n + 1}: Part\n`).join(''),
    agents: {
      reviewer: ({ alias, turn }) => {
        if (alias === 'mute') return '';
        return turn === 2
          ? 'TOO-BIG: T1 halve it\nNO-PROOF: T2 time it\nAFTER: T2 T1\nMISSING: 1 a title\nVERDICT: SIGN-OFF'
          : 'QUESTION: T81 Which colour?\nVERDICT: BLOCK a question';
      },
    },
  });
  const harnesses = { drafter: p.harness('drafter'), mute: p.harness('mute'), second: p.harness('second') };
  p.configure({ harnesses, roles: { implementer: 'drafter', reviewer: ['mute', 'second'] } });
  expect(await p.json('check-plan')).toEqual({
    reviewed: 81,
    questions: [
      { task: 'T81', title: 'Part', text: 'Which colour?', command: 'orchestrator answer T81 "your answer"' },
    ],
    not_work: [],
    after: [{ task: 'T2', after: 'T1' }],
    missing: [{ file: 'ROADMAP.md', line: 1, text: 'a title' }],
    too_big: [{ task: 'T1', title: 'Part', text: 'halve it', command: 'orchestrator draft --split T1' }],
    no_proof: [{ task: 'T2', title: 'Part', text: 'time it' }],
    held: [],
  });
  expect(p.calls().map(({ alias }) => alias)).toEqual(['mute', 'second', 'second']);
  expect(await p.states()).toMatchObject({ T1: 'ready', T2: 'waiting', T81: 'blocked' });
});

needing('script', script !== undefined)('on a terminal it takes the answers, and no tick asks again', async () => {
  const p = project({
    roadmap: LOOSE,
    agents: {
      reviewer: () =>
        'NOT-WORK: payment-integration is a hope\nQUESTION: draw-the-chart Bars or lines?\nVERDICT: BLOCK two doubts',
    },
  });
  writeFiles(p.root, { 'ROADMAP.md': `${LOOSE}- [ ] Not pushed\n` });
  const line = `'${process.execPath}' '${COMMAND}' check-plan`;
  const terminal = execa(script, ['-qec', line, '/dev/null'], { cwd: p.root, env: p.env, extendEnv: false });
  let shown = '';
  terminal.stdout.on('data', (chunk) => (shown += chunk));
  for (const [prompt, typed] of Object.entries({ 'Build it?': 'no', 'Your answer': 'Lines' })) {
    await until(() => shown.includes(prompt), prompt);
    terminal.stdin.write(`${typed}\n`);
  }
  await terminal;
  expect(shown).toContain('your edits to ROADMAP.md are not on origin/main');

  await p.step();
  expect(p.calls().map(({ task }) => task)).toEqual(['plan-review', 'draw-the-chart']);
  expect(p.calls('implementer')[0].prompt).toContain('In answer to "Bars or lines?": Lines');
  expect((await p.states())['payment-integration']).toBe('skipped');
});
