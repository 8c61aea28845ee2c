import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runningJobs } from '../../src/engine/dispatch/jobs.ts';
import { latest } from '../../src/engine/gates/evidence.ts';
import type { Change } from '../../src/model/ledger.ts';
import { readJsonIfWhole } from '../../src/os/files.ts';
import { isAlive, type ProcessIdentity } from '../../src/os/process/identity.ts';
import { membersOf } from '../../src/os/process/tree.ts';
import { jobFolder } from '../../src/store/job-folder.ts';
import { loadLedger } from '../../src/store/ledger-file.ts';
import { seeded } from '../sim/random.ts';
import { COMMAND, project } from '../support/project.ts';
import { until } from '../support/wait.ts';

const TASKS = Array.from({ length: 30 }, (_, index) => `T${index + 1}`);
const KILLS_OF_EACH = 100;
/** Eight lost jobs in a row block a task by design. */
const KILLS_A_TASK = 6;
const KINDS = ['implement', 'verify', 'review', 'update', 'candidate', 'restack'];

type Victim = { task?: string; kind: string };
type Project = ReturnType<typeof project>;

test('200 kills of ticks and supervisors leave 30 merges of one task each, no duplicate, no orphan and nothing to repair', async () => {
  const p = project({
    roadmap: TASKS.map((id, index) => `- [ ] ${id}: Task ${id}${index % 5 >= 3 ? ` (after: T${index})` : ''}\n`).join(
      '',
    ),
    // The front of a train takes the serial queue's path, so both are met.
    config: { caps: { implementers: 4, open: 8 }, merge: { train: 4 } },
    agents: {
      implementer: async (agent) => {
        const running = `${agent.home}/${agent.task}.pid`;
        const earlier = agent.fs.existsSync(running) ? agent.read(running) : '';
        // The environment of a process that has ended, or is ending, cannot be read.
        const environ = await agent.fs.promises.readFile(`/proc/${earlier}/environ`, 'utf8').catch(() => '');
        if (environ.includes(agent.home)) agent.write(`${agent.home}/twice`);
        agent.write(running, String(agent.pid));
        // The bottom of each chain waits for an approval, so the two tasks after it are stacked.
        if (/[38]$/.test(agent.task)) agent.write(`${agent.task}/LICENSE`);
        agent.write(`${agent.task}.txt`, 'begun');
        // Some outlive a supervisor that is killed, and so are orphans for a tick to end.
        await new Promise((resolve) => setTimeout(resolve, Math.random() * 1500));
        agent.write(`${agent.task}.txt`, 'finished');
      },
    },
  });
  const random = seeded(Date.now());
  const victims: Victim[] = [];
  let [ticksKilled, tickTime, done] = [0, 500, 0];
  // The kills are spread over the run, and are all made before its last tasks.
  const due = () => Math.min(KILLS_OF_EACH, ((done + 2) / (TASKS.length - 8)) * KILLS_OF_EACH);
  const unhit = () => KINDS.filter((kind) => !victims.some((one) => one.kind === kind));

  async function tickAndKill() {
    while (done < TASKS.length) {
      const began = Date.now();
      const tick = spawn(process.execPath, [COMMAND, 'tick'], { cwd: p.root, env: p.env, stdio: 'ignore' });
      // A train needs few ticks, so none is spared while the kills lag.
      const doomed = ticksKilled < due() && (ticksKilled < due() - 3 || random.chance(0.7));
      const timer = doomed
        ? setTimeout(() => tick.kill('SIGKILL'), tickTime * (0.25 + 0.75 * random.next()))
        : undefined;
      await once(tick, 'exit');
      clearTimeout(timer);
      if (tick.signalCode === 'SIGKILL') ticksKilled++;
      else tickTime = doomed ? Date.now() - began : (3 * tickTime + Date.now() - began) / 4;

      await sleep(random.next() * tickTime);
      const { finished, changes } = await loadLedger(p.root);
      done = finished.length;
      await approveStacks(p, changes);
      // A kill may cost a job, but never one of a task's attempts.
      expect(changes.flatMap(({ jobs }) => jobs).filter(({ result }) => result?.outcome.kind === 'failed')).toEqual([]);
    }
  }

  async function killSupervisors() {
    while (done < TASKS.length) {
      // Most jobs are short, so it looks more often the further it has fallen behind. At the end it lets none pass.
      const pause = (random.next() * tickTime * 2) / Math.max(1, (due() - victims.length) / 3);
      await sleep(due() === KILLS_OF_EACH ? 25 : pause);
      if (victims.length + unhit().length < due()) await killSupervisor(p, victims, random);
    }
  }

  /** Chance alone may miss a kind of job that is rare and short. */
  async function killOneOfEach() {
    while (done < TASKS.length && unhit().length > 0) {
      await sleep(25);
      await killSupervisor(p, victims, random, unhit());
    }
  }

  await Promise.all([tickAndKill().finally(() => (done = TASKS.length)), killSupervisors(), killOneOfEach()]);
  expect(unhit()).toEqual([]);
  expect((await p.toIdle()).code).toBe(0);

  expect([ticksKilled, victims.length]).toEqual([KILLS_OF_EACH, KILLS_OF_EACH]);
  expect(
    p
      .merged()
      .map((subject): string => subject.split(':')[0])
      .sort(),
  ).toEqual(TASKS.toSorted());
  expect(TASKS.map((id) => p.onBase(`${id}.txt`))).toEqual(TASKS.map(() => 'finished'));
  for (const sha of p.git('rev-list', '--min-parents=1', 'origin/main').split('\n')) {
    const [id] = p.git('log', '-1', '--format=%s', sha).split(':');
    const files = p.git('show', '--name-only', '--format=', sha).split('\n');
    expect(files.filter((file) => file !== `${id}/LICENSE`)).toEqual(['ROADMAP.md', `${id}.txt`]);
  }
  expect(p.git('log', '--format=%b', 'origin/main')).toContain('tested in the merge train');
  expect(p.onBase('ROADMAP.md')).not.toContain('[ ]');
  expect(existsSync(join(p.home, 'twice'))).toBe(false);
  expect(await p.json('status')).toMatchObject({ jobs: [], action_items: [] });

  const folders = readdirSync(p.state('jobs')).map((id) => jobFolder(p.root, id));
  const supervisors = await Promise.all(folders.map(({ claim }) => readJsonIfWhole<ProcessIdentity>(claim)));
  await until(() => !supervisors.some((one) => one && isAlive(one)), 'the last supervisor to exit', 5000);
  expect(folders.flatMap(({ marker }) => membersOf({ marker, seen: [] }))).toEqual([]);
  expect(readdirSync(`${p.root}.worktrees`)).toEqual(['_clean']);
  expect(p.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect([p.git('branch', '--list', 'orchestrator/*'), p.git('ls-remote', 'origin', 'orchestrator/*')]).toEqual([
    '',
    '',
  ]);
  expect(p.git('status', '--porcelain')).toBe('');
}, 1_500_000);

/** Approves the bottom of each stack once its top has been written, and again if a kill has lost the approval. */
async function approveStacks(p: Project, changes: Change[]) {
  for (const { task, branch, approved } of changes.filter((change) => /[38]$/.test(change.task))) {
    const top = changes.find((other) => other.task === TASKS[TASKS.indexOf(task) + 2]);
    if (top && latest(top, 'done') && !approved.includes(p.git('rev-parse', branch))) await p.run('approve', task);
  }
}

/** Half of the time its git processes die with it, in the middle of whatever they were writing. */
async function killSupervisor(p: Project, victims: Victim[], random: ReturnType<typeof seeded>, kinds?: string[]) {
  const spared = (task?: string) => victims.filter((one) => one.task === task).length >= KILLS_A_TASK;
  const jobs = runningJobs(await loadLedger(p.root)).filter(({ change }) => !spared(change?.task));
  for (const { job, change } of jobs.toSorted(() => random.next() - 0.5)) {
    const kind = job.work.kind === 'update' && job.work.on ? 'restack' : job.work.kind;
    if (kinds && !kinds.includes(kind)) continue;
    const supervisor = await readJsonIfWhole<ProcessIdentity>(jobFolder(p.root, job.id).spawned);
    if (!supervisor || !isAlive(supervisor)) continue;
    try {
      process.kill(process.platform !== 'win32' && random.chance(0.5) ? -supervisor.pid : supervisor.pid, 'SIGKILL');
    } catch {
      continue;
    }
    victims.push({ task: change?.task, kind });
    return;
  }
}
