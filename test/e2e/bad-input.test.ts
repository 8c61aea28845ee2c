import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMAND, project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

test.each([
  [
    'an unknown key',
    (p) => p.configure({ chekcs: [] }),
    /^\.orchestrator\/config\.yaml:\d+: unknown key "chekcs"\. Did you mean "checks"/,
  ],
  ['no checks', (p) => p.configure({ checks: [] }), /config\.yaml:\d+: nothing would test.*checks: \[npm test\]/s],
  [
    'no config',
    (p) => rmSync(join(p.root, '.orchestrator'), { recursive: true }),
    /does not exist.*orchestrator init/s,
  ],
  [
    'a missing roadmap',
    (p) => p.configure({ roadmap: ['PLAN.md'] }),
    /config\.yaml:3: the roadmap PLAN\.md is not on origin\/main.*Correct the path/s,
  ],
  [
    'an unpushed roadmap',
    (p) => (writeFiles(p.root, { 'PLAN.md': '- [ ] A' }), p.configure({ roadmap: ['PLAN.md'] })),
    /PLAN\.md is not on origin\/main.*push it/s,
  ],
  [
    'a missing base',
    (p) => p.configure({ base: 'develop' }),
    /config\.yaml:\d+: the base branch develop is not on origin/,
  ],
  ['no repository', (p) => rmSync(join(p.root, '.git'), { recursive: true }), /is not a git repository.*-C/],
])('%s gets one message and exit 2, and nothing starts', async (_, spoil, message) => {
  const p = project();
  spoil(p);
  const { code, stdout, stderr } = await p.run('tick', '--json');
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(existsSync(p.state('jobs'))).toBe(false);
});

test('bad usage exits 2', async () => {
  const p = project();
  for (const args of [['tikc'], ['tick', '--fast'], ['-C', 'nowhere', 'status'], ['retry', 'T9']])
    expect((await p.run(...args)).code).toBe(2);
});

test('a failing guard aborts the tick, and the standup says so', async () => {
  const p = project({ config: { guards: [['node', '-e', 'console.log("on battery"); process.exit(1)']] } });
  expect(await p.run('tick')).toMatchObject({ code: 1, stderr: expect.stringContaining('on battery') });
  const folder = join(p.root, '.orchestrator/standup');
  expect(
    readFileSync(
      join(
        folder,
        readdirSync(folder).find((name) => name.endsWith('.md')),
      ),
      'utf8',
    ),
  ).toMatch(/aborted.*on battery/);
  expect(existsSync(p.state('jobs'))).toBe(false);
});

test('a remote that cannot be reached starts nothing, and exits 1', async () => {
  const p = project();
  p.git('remote', 'set-url', 'origin', join(p.home, 'gone.git'));
  const { code, stdout } = await p.run('tick', '--json');
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    plan: { actions: [] },
    standup_md: expect.stringContaining('Nothing is being decided'),
  });
});

test('tasks --file needs no repository, and a problem blocks only its own task', async () => {
  const p = project();
  writeFiles(p.home, {
    'plan.md': '- [x] A1: Done\n- [ ] A2: Ready (after: A1)\n- [ ] A3: Waits (after: A2)\n- [ ] A4: Lost (after: A9)\n',
  });
  const { tasks, problems } = await p.json('-C', p.home, 'tasks', '--file', 'plan.md');
  expect(tasks.map(({ state }) => state)).toEqual(['done', 'ready', 'waiting', 'blocked']);
  expect(problems).toMatchObject([{ file: 'plan.md', line: 4 }]);
  expect((await p.run('tasks', '--file', '../plan.md', '--graph')).stdout).toMatch(/^flowchart TD[^]*t2 --> t3/);
});

test('19 MB of blank lines are read in a 512 MB heap', async () => {
  const p = project({ env: { NODE_OPTIONS: '--max-old-space-size=512' } });
  writeFiles(p.home, { 'blank.md': `- [ ] T1: A\n${'\n'.repeat(19 * 2 ** 20)}- [ ] T2: B\n` });
  expect((await p.json('tasks', '--file', '../blank.md')).tasks).toMatchObject([
    { line: 1 },
    { line: 19 * 2 ** 20 + 2 },
  ]);
});

test('a job that an earlier release queued is cancelled, and runs nothing', async () => {
  const p = project();
  const job = { id: '00001-implement-old', work: { kind: 'implement' }, agents: [] };
  writeFiles(p.state('jobs', job.id), { 'spec.json': JSON.stringify({ job, config: { runners: {} } }) });
  execFileSync(process.execPath, [COMMAND.replace(/orchestrator\.js$/, 'supervisor.js'), p.root, job.id], {
    env: p.env,
  });
  expect(JSON.parse(readFileSync(p.state('jobs', job.id, 'result.json'), 'utf8')).outcome).toEqual({
    kind: 'cancelled',
  });
});
