import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';

const GREET = '- [ ] T1: Greet\n  - Proof: `grep -q hello greet.txt`\n';

test('a proof that a change supersedes is retired once the reviewer has seen why, and its lesson is kept', async () => {
  const p = project({
    roadmap: `${GREET}- [ ] T2: Greet in French (after: T1)\n`,
    agents: {
      implementer: (agent) => agent.write('greet.txt', agent.task === 'T1' ? 'hello\n' : 'bonjour\n'),
      fixer: () => 'SUPERSEDES: T1 the greeting is French now\nLESSON: `greet.txt` has one line\nRESULT: done',
    },
  });
  await p.toIdle();
  expect(p.onBase('greet.txt')).toBe('bonjour');
  expect(p.calls('fixer')[0].prompt).toContain('it breaks the proof of T1');
  expect(p.calls('reviewer').at(-1).prompt).toMatch(/Proofs that it would retire[^]*French now[^]*Lessons that/);
  expect((await p.run('standup')).stdout).toContain('is retired: superseded by T2');
  expect((await p.json('lessons')).lessons).toMatchObject([{ n: 1, path: 'greet.txt' }]);
  expect(await p.json('lessons', '--drop', '1')).toEqual({ lessons: [] });
});

test('a push that breaks a proof is named and mended, one that never held is retired, and the end is sent once', async () => {
  const p = project({
    roadmap: `${GREET}- [x] T0: Long ago\n  - Proof: \`test -f never.txt\`\n`,
    agents: { implementer: (agent) => agent.write('greet.txt', 'hello\n') },
  });
  const sent = join(p.home, 'sent');
  p.configure({ notify: [{ command: `echo "$ORCHESTRATOR_EVENT" >> ${sent}`, on: ['finished'] }] });
  await p.toIdle();
  await p.run('tick');
  expect(readFileSync(sent, 'utf8')).toBe('finished\n');
  expect(readFileSync(p.state('finished.md'), 'utf8')).toMatch(
    /1 of 1 proofs hold; 1 retired[^]*never held[^]*\*\*T1\*\*/,
  );

  p.push({ 'a.txt': 'a' });
  const culprit = p.push({ 'greet.txt': 'bye\n' });
  p.push({ 'b.txt': 'b' });
  await p.step();
  expect((await p.run('status')).stdout).toMatch(
    new RegExp(`0 of 1 proofs hold[^]*broken by\\s+${culprit.slice(0, 7)}`),
  );
  await p.toIdle();
  expect(p.onBase('greet.txt')).toBe('hello');
  expect(await p.states()).toEqual({ T0: 'done', T1: 'done', 'fix-1': 'done' });

  expect((await p.run('revert', 'fix-1')).code).toBe(0);
  await p.toIdle();
  expect(p.onBase('greet.txt')).toBe('bye');
  expect((await p.states())['fix-1']).toBe('blocked');
});

test('a tester that mends the product and then signs off has not tried the commit', async () => {
  const p = project({
    roadmap: '- [x] T1: Greet\n',
    config: { roles: { implementer: 'drafter', reviewer: 'second', tester: 'drafter' } },
    agents: { tester: (agent) => agent.write('check.mjs') },
  });
  expect((await p.toIdle()).stdout).toMatch(/not tried as a whole.*the tester changed check.mjs/);
  expect(p.calls('tester')).toHaveLength(2);
});

test('a finding that the reviewer rejects is a proposal, and a disputed one is dropped until the owner insists', async () => {
  const p = project({
    roadmap: 'Goal: it greets.\n\n- [x] T1: Greet\n',
    config: { roles: { implementer: 'drafter', reviewer: 'second', tester: 'drafter' } },
    agents: {
      tester: (agent) =>
        agent.turn > 1
          ? 'VERDICT: SIGN-OFF'
          : 'FINDING: No logo\nREPRODUCE: `test -f logo`\nFINDING: No greeting\nREPRODUCE: `test -f fix-1.txt`\nVERDICT: BLOCK it is mute',
      reviewer: (agent) => (agent.prompt.includes('No logo') ? 'VERDICT: BLOCK nobody asked for one' : undefined),
      implementer: (agent) => {
        if (agent.turn > 1) agent.write('fix-1.txt');
        return 'DISPUTE: it greets by gesture\nRESULT: done';
      },
    },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.calls('implementer')[0].prompt).toMatch(/The goal that the task serves\s+- it greets/);
  expect(readFileSync(p.state('finished.md'), 'utf8')).toMatch(
    /not met[^]*Disputed[^]*by gesture[^]*Proposed[^]*No logo/,
  );
  await p.run('retry', 'fix-1');
  await p.toIdle();
  expect((await p.json('status')).acceptance).toMatchObject([
    { state: 'accepted', sha: p.git('rev-parse', 'origin/main') },
  ]);
});

test('a proof is blamed on no change for what another proof left, and is reported though its history cannot be set up', async () => {
  const p = project({
    roadmap: `- [ ] T1: Greet\n  - Proof: \`test ! -f left && grep -q hello greet.txt\`\n- [ ] T2: More (after: T1)\n  - Proof: \`echo > left && grep -q T2 greet.txt\`\n`,
    agents: { implementer: (agent) => agent.write('greet.txt', `hello ${agent.task}\n`) },
  });
  const { stdout } = await p.toIdle();
  expect(await p.states(), stdout).toEqual({ T1: 'done', T2: 'done' });
  expect(p.calls('fixer')).toEqual([]);

  p.configure({ setup: ['test -f needed'] });
  p.push({ 'a.txt': 'a' });
  p.push({ needed: '' });
  const culprit = p.push({ 'greet.txt': 'bye\n' });
  await p.toIdle();
  expect(p.calls('implementer').at(-1).prompt).toContain(`Commit ${culprit.slice(0, 7)} broke it`);
});

test("a tester's command shows nothing where the checks fail", async () => {
  const p = project({
    roadmap: '- [x] T1: Greet\n',
    config: { roles: { implementer: 'drafter', reviewer: 'second', tester: 'drafter' } },
    agents: {
      tester: (agent) => {
        agent.write(`${agent.home}/down`);
        return 'FINDING: Mute\nREPRODUCE: `test -f built`\nVERDICT: BLOCK it is mute';
      },
    },
  });
  p.configure({ checks: [`test ! -f ${p.home}/down`] });
  expect((await p.toIdle()).stdout).toMatch(/not tried as a whole[^]*failed\s+where\s+the\s+tester\s+ran/);
  expect(p.calls('reviewer')).toEqual([]);
});

test('a change is not blamed for a proof that cannot be run on its base, and the run of all proofs takes it up', async () => {
  const p = project({
    roadmap: `${GREET}- [ ] T2: More (after: T1)\n`,
    agents: {
      implementer: (agent) => {
        agent.write('greet.txt', agent.task === 'T2' ? 'bye\n' : 'hello\n');
        if (agent.task === 'T2') for (const path of ['needed', `${agent.home}/strict`]) agent.write(path);
      },
    },
  });
  p.configure({ setup: [`test ! -f ${p.home}/strict || test -f needed`] });
  const { stdout } = await p.toIdle();
  expect(await p.states(), stdout).toEqual({ T1: 'done', T2: 'done', 'fix-1': 'done' });
  expect(p.calls('fixer')).toEqual([]);
  expect(p.calls('implementer').at(-1).prompt).toContain('No commit was found to be the cause');
});
