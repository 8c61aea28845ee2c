import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alive, fingerprint } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

const ROADMAP = `# Plan

Ground rule: use tabs.

- [ ] T1: First
- [ ] T2: Second <img src=x> $(touch pwned)
  - Done when: the second file exists
  - Proof: \`node -e "require('fs').statSync('T2.txt')"\`
- [ ] T3: Third (after: 1, 2)
`;

test("a checklist becomes merged commits; adjacent ticks need no model; the owner's checkout is untouched", async () => {
  const p = project({ roadmap: ROADMAP, files: { '.orchestrator/skills/reviewer/SKILL.md': 'Our own review rules.' } });
  p.git('switch', '--quiet', '--create', 'elsewhere');
  writeFiles(p.root, { 'check.mjs': 'process.exit(1); // an edit of the owner', '.git/config.lock': '' });
  p.git('branch', 'orchestrator/T1');
  const head = p.git('rev-parse', 'HEAD');

  const { code, stdout } = await p.toIdle();
  expect(stdout).toContain('3 of 3 tasks done');
  expect(code).toBe(0);
  expect(p.merged().toSorted()).toEqual(['T1: First', 'T2: Second <img src=x> $(touch pwned)', 'T3: Third']);
  expect(p.merged().at(-1)).toBe('T3: Third');
  expect(`${p.onBase('ROADMAP.md')}\n`).toBe(ROADMAP.replaceAll('[ ]', '[x]'));
  expect(
    p
      .calls()
      .map(({ role }) => role)
      .toSorted(),
  ).toEqual([...Array(3).fill('implementer'), ...Array(3).fill('reviewer')]);

  const [implementer, reviewer] = p.calls().filter(({ task }) => task === 'T2');
  expect(implementer.cwd).toBe(p.worktree('T2'));
  for (const part of ['use tabs', 'the second file exists', 'RESULT: blocked'])
    expect(implementer.prompt).toContain(part);
  // Once in the task's text, and once among the commands.
  expect(implementer.prompt.match(/statSync/g)).toHaveLength(2);
  for (const part of ['Our own review rules', '+T2 implementer 1', 'Passed', 'statSync'])
    expect(reviewer.prompt).toContain(part);

  expect([p.git('status', '--porcelain'), p.git('rev-parse', 'HEAD')]).toEqual(['M check.mjs', head]);
  expect(existsSync(join(p.root, '.git/config.lock'))).toBe(true);
  expect(readdirSync(p.worktree(''))).toEqual(['_clean']);
  expect(p.git('branch', '--all', '--list', '*orchestrator/*')).toBe('orchestrator/T1');

  const standup = (await p.run('standup')).stdout;
  expect(standup.match(/^## .*/gm).map((line) => line.slice(3))).toEqual([
    'Action items',
    'Shipped today',
    'In flight',
    'Blocked',
    'Hardware gate',
    'CI under repair',
  ]);
  expect(standup).toMatch(/T2.*&lt;img.*\(\+1 −0 in 1 file; #\d; \w{7}\)/);
  expect((await p.run('why', 'T2')).stdout.replace(/\s+/g, ' ')).toContain(
    '1 check and 1 proof passed; adds no test; signed off by second',
  );
  expect(readFileSync(p.state('events.jsonl'), 'utf8')).toContain('"kind":"merged"');
});

test('a dry run changes nothing and equals the real plan, at each step; a stale one says so', async () => {
  const p = project();
  const seen = [];
  for (let step = 0; step < 6; step++) {
    const before = fingerprint(p.home);
    const dry = await p.json('tick', '--dry-run');
    expect(fingerprint(p.home)).toEqual(before);
    expect(dry).toMatchObject({ dry_run: true, stale: false, standup_md: expect.stringContaining('# Standup') });
    expect(await p.step()).toEqual(dry.plan);
    seen.push(...dry.plan.actions.map(({ kind }) => kind));
  }
  expect(seen).toEqual(['dispatch', 'verify', 'publish', 'review', 'merge', 'collect']);
  p.push({ 'ROADMAP.md': '- [x] T1: First\n- [ ] T2: New\n' });
  expect(await p.json('tick', '--dry-run')).toMatchObject({ stale: true, plan: { dispatch: [] } });
});

test('eight ticks at once start each task once, and return while the agents run; stop keeps their work', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n- [ ] T3: Third\n',
    agents: { implementer: (a) => (a.write('started.txt'), a.gate()) },
  });
  const ticks = await Promise.all(Array.from({ length: 8 }, () => p.run('tick', '--json')));
  expect(ticks.map(({ code }) => code)).toEqual(Array(8).fill(0));
  expect(ticks.flatMap(({ stdout }) => JSON.parse(stdout).plan?.dispatch ?? [])).toEqual(['T1', 'T2']);
  await until(() => ['T1', 'T2'].every((task) => existsSync(join(p.worktree(task), 'started.txt'))));

  const { jobs } = await p.json('status');
  expect(jobs).toMatchObject(['T1', 'T2'].map((task) => ({ task, kind: 'implement', pid: expect.any(Number) })));
  expect(new Set(p.calls().map(({ env }) => env.ORCHESTRATOR_SLOT)).size).toBe(2);
  await p.run('stop');
  expect(p.calls().map(({ pid }) => alive(pid))).toEqual([false, false]);
  expect((await p.step()).actions).toEqual([]);
  expect(existsSync(join(p.worktree('T1'), 'started.txt'))).toBe(true);
  await p.run('resume');
  expect((await p.json('tick', '--dry-run')).plan.dispatch).toEqual(['T1', 'T2']);
});

test('one tick --wake takes a task all the way', async () => {
  const p = project();
  await p.run('tick', '--wake');
  await until(() => p.ledger().finished[0] && !p.ledger().finished[0].leftover, 'the merge');
  expect(p.merged()).toEqual(['T1: First']);
});

test("with no remote, the merge fast-forwards the base, and waits while that would touch the owner's edits", async () => {
  const p = project({ remote: false, files: { 'plan.md': '- [ ] P1: Planned\n' } });
  writeFiles(p.root, { 'P1.txt': 'mine', 'other.txt': 'mine too' });
  const refused = await p.run('run', 'plan.md', '--until-idle');
  expect(refused).toMatchObject({ code: 3, stdout: expect.stringContaining('would overwrite your edits to P1.txt') });
  expect(readFileSync(join(p.root, 'P1.txt'), 'utf8')).toBe('mine');
  expect(await p.states()).toEqual({ P1: 'blocked' });
  p.git('clean', '--force', 'P1.txt');
  expect((await p.run('run', 'plan.md', '--until-idle')).code).toBe(0);
  expect(p.merged()).toEqual(['P1: Planned']);
  expect(p.git('status', '--porcelain')).toBe('?? other.txt');
});
