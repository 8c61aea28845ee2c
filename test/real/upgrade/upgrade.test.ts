import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { until } from '../../support/wait.ts';
import { test } from './installed.ts';
import { midFlight } from './mid-flight.ts';

for (const version of [2, 1])
  test(`what format version ${version} holds in mid-flight finishes, with nothing run twice or forgotten`, () =>
    upgradeFrom(version));

async function upgradeFrom(version: number) {
  const { p, upgrade, reasons, waiting } = await midFlight(version);
  const cronLine = (await p.run('schedule', 'print', '--driver', 'cron')).stdout;
  const history = readFileSync(p.state('events.jsonl'), 'utf8');
  const [states, merged] = [await p.states(), await p.json('why', 'MERGED1')];
  const [agent] = p.calls('implementer').filter(({ task }) => task === 'RUNNING1');

  upgrade();
  expect(await p.states()).toEqual(states);
  expect(await reasons()).toMatchObject(waiting);
  expect((await p.json('why', 'MERGED1')).chain).toEqual(merged.chain);
  expect((await p.run('logs', 'BLOCKED1')).stdout).toContain('Which colour?');
  expect(() => process.kill(agent.pid, 0)).not.toThrow();

  // The release's own cron line now starts this build, and the release's supervisor wakes it.
  await execa('sh', ['-c', cronLine.split(' ').slice(5).join(' ')], { env: p.env, extendEnv: false });
  expect(readFileSync(p.state('schedule.log'), 'utf8')).toMatch(/exit 0\n$/);
  p.open();
  await until(() => p.merged().length === 3, 'the running task and the one after it to merge', 300_000);
  rmSync(p.state('wake.json'));

  expect((await p.toIdle()).code).toBe(3);
  expect(await reasons()).toEqual({ APPROVAL1: 'protected', HELD1: 'held', BLOCKED1: 'agent-blocked' });
  await p.run('approve', 'APPROVAL1');
  await p.run('retry', 'HELD1');
  await p.run('retry', 'BLOCKED1', '--note', 'Blue');
  expect(await p.toIdle()).toMatchObject({ code: 0 });

  const subjects: string[] = p.merged().map((subject) => subject.split(':')[0]);
  expect(subjects.toSorted()).toEqual(['APPROVAL1', 'BLOCKED1', 'HELD1', 'LATER1', 'MERGED1', 'RUNNING1']);
  expect((await p.states()).CANCELLED1).toBe('skipped');
  const ran = (role: string) => p.calls(role).map(({ task }) => task);
  expect(ran('implementer').toSorted()).toEqual([...subjects, 'BLOCKED1', 'CANCELLED1'].toSorted());
  expect(ran('reviewer').toSorted()).toEqual(subjects.toSorted());
  expect(p.calls()).toHaveLength(14);

  expect(p.calls('implementer').find(({ task }) => task === 'LATER1').prompt).toContain('Keep the old flag');
  expect(p.filesOnBase()).toEqual(expect.arrayContaining(['BLOCKED1-1.txt', 'BLOCKED1-2.txt', 'RUNNING1-1.txt']));
  expect(readFileSync(join(p.worktree('CANCELLED1'), 'CANCELLED1-1.txt'), 'utf8')).toBe('CANCELLED1 implementer 1\n');
  expect(readFileSync(p.state('events.jsonl'), 'utf8').startsWith(history)).toBe(true);
}
