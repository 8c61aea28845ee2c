import { appendFileSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY } from '../../src/model/time.ts';
import { statePath } from '../../src/os/state-folder.ts';
import { appendEvents, eventsPath, readEvents } from '../../src/store/events.ts';
import { prune } from '../../src/store/prune.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { drafted, world } from '../support/world.ts';

test("old folders and events go, but not an open change's, kept work's or a running job's", async () => {
  const [root, w, now] = [tempDir(), world(), Date.now()];
  const [{ id: open }] = drafted(w, 'OPEN').change.jobs;
  w.ledger.finished.push({
    task: 'KEPT',
    title: '',
    end: 'dropped',
    at: 0,
    evidence: [],
    runs: [],
    leftover: { branch: 'b', worktree: 'w' },
  });
  const age = (days: number, ...path: string[]) =>
    utimesSync(statePath(root, ...path), new Date(now - days * DAY), new Date(now - days * DAY));
  const job = (id: string, days: number, file = 'result.json') => {
    writeFiles(statePath(root, 'jobs', id), { [file]: '{}' });
    age(days, 'jobs', id, file);
    age(file === 'result.json' ? days : 99, 'jobs', id);
  };
  for (const id of [open, 'kept', 'old']) job(id, 15);
  job('recent', 13);
  job('forgotten-but-running', 0, 'claim.json');
  job('forgotten-and-dead', 15, 'claim.json');
  writeFiles(statePath(root), { 'ledger.json.1.tmp': '', 'ledger.json': '' });
  for (const name of ['ledger.json.1.tmp', 'ledger.json']) age(200, name);
  const event = (task: string, days: number) => ({
    at: now - days * DAY,
    kind: 'x',
    task,
    job: task.toLowerCase(),
    message: '',
  });
  await appendEvents(root, [event('OPEN', 91), event('KEPT', 91), event('OLD', 91), event('RECENT', 89)]);

  await prune(root, w.ledger, w.config.keep, now);
  expect(readdirSync(statePath(root, 'jobs'))).toEqual(['forgotten-but-running', open, 'kept', 'recent']);
  expect((await readEvents(root)).map(({ task }) => task)).toEqual(['OPEN', 'KEPT', 'RECENT']);
  expect(readdirSync(statePath(root))).toEqual(['events.jsonl', 'jobs', 'ledger.json', 'pruned.json']);
});

test("scratch that a job could not remove goes once the job has ended, and a running job's stays", async () => {
  const [root, w] = [join(tempDir(), 'repo'), world()];
  writeFiles(statePath(root, 'jobs'), { 'ended/result.json': '{}', 'running/claim.json': '{}' });
  writeFiles(`${root}.worktrees`, { '.job-ended/a': '', '.job-ended.tmp/a': '', '.job-running/a': '' });
  await prune(root, w.ledger, w.config.keep, Date.now());
  expect(readdirSync(`${root}.worktrees`)).toEqual(['.job-running']);
});

test('an event that a crash cut short does not take the next with it', async () => {
  const root = tempDir();
  writeFiles(statePath(root), { 'events.jsonl': '' });
  appendFileSync(eventsPath(root), '{"at":"2030');
  await appendEvents(root, [{ at: 0, kind: 'mode', message: 'whole' }]);
  expect(await readEvents(root)).toMatchObject([{ message: 'whole' }]);
});
