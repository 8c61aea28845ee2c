import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, vi } from 'vitest';
import { loadConfig } from '../../src/store/config/config-file.ts';
import { checkRunners } from '../../src/runner/slurm/doctor.ts';
import { needing } from '../support/component.ts';
import { type Options, project } from '../support/project.ts';
import { tempDir } from '../support/temp.ts';
import { passedCandidates } from '../support/train.ts';
import { until } from '../support/wait.ts';
import { canRunSlurm, type Cluster, startCluster } from './slurm-cluster.ts';

const test = needing("Debian's Slurm, run as root,", canRunSlurm);
const SECRET = 'made-up-secret-0123456789';

let cluster: Cluster;
beforeAll(async () => {
  if (canRunSlurm) cluster = await startCluster();
});
beforeEach(() => cluster?.reset());
afterAll(() => cluster?.stop());

/** A project whose implementer runs on the cluster. */
function onCluster({ options = [], ...rest }: Options & { options?: string[] } = {}) {
  const p = project(rest);
  p.configure({
    runners: { rack: { kind: 'slurm', options }, gpu: { kind: 'slurm', options: ['--gres=gpu:1'] } },
    harnesses: {
      drafter: { ...p.harness('drafter', 'qwen'), runner: 'rack', env: ['SLURMD_NODENAME'] },
      second: p.harness('second', 'anthropic'),
    },
  });
  const result = (id: string) => JSON.parse(fs.readFileSync(p.state('jobs', id, 'result.json'), 'utf8'));
  return {
    ...p,
    called: cluster.connect(p.env.PATH),
    folders: (kind: string) => fs.readdirSync(p.state('jobs')).filter((id) => id.includes(`-${kind}-`)),
    outcomes(kind: string) {
      return this.folders(kind).map((id) => result(id).outcome);
    },
  };
}

function placedIn(folder: string) {
  fs.mkdirSync(folder, { recursive: true });
  vi.stubEnv('TMPDIR', folder);
  const p = onCluster();
  vi.unstubAllEnvs();
  return p;
}

/** The findings of `doctor` on runners, with the project's PATH. */
async function doctor({ root, env }: ReturnType<typeof onCluster>, timeout?: number) {
  const config = await loadConfig(root);
  const usual = process.env;
  process.env = env;
  return checkRunners({ root, config }, timeout).finally(() => (process.env = usual));
}

const queue = (format: string) => cluster.call('squeue', '--noheader', `--format=${format}`);
const occupy = (...options: string[]) =>
  cluster.call('sbatch', '--parsable', '--nodes=2', '--output=/dev/null', ...options, '--wrap=sleep 300');

test("a train's candidates are checked on the cluster, and one run on the GPU covers their batch", async () => {
  const p = onCluster({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n- [ ] T3: Third\n',
    config: {
      interval: '2s',
      caps: { implementers: 3, reviewers: 3 },
      checks_runner: 'rack',
      hardware: { command: 'echo *.txt', runner: 'gpu', batch: 3 },
    },
    timeout: 500_000,
  });
  // The GPU is taken until all three are in the train.
  const blocker = await cluster.call('sbatch', '--parsable', '--gres=gpu:1', '--output=/dev/null', '--wrap=sleep 500');
  const run = p.toIdle();
  const checked = () => (fs.existsSync(p.state('ledger.json')) ? passedCandidates(p.ledger()) : []);
  await until(() => checked().length === 2, 'both candidates', 400_000);
  expect(checked().map(({ runner }) => runner)).toEqual(['rack', 'rack']);
  await cluster.call('scancel', blocker.trim());

  expect(await run).toMatchObject({ code: 0 });
  expect(p.merged()).toHaveLength(3);
  expect(p.outcomes('hardware').length).toBeLessThan(3);
  expect(p.outcomes('hardware').at(-1)).toMatchObject({ pass: true, numbers: 'T1.txt T2.txt T3.txt' });
  expect(p.ledger().finished[1].evidence.join()).toContain('in a batch with');
}, 600_000);

test('a stack is written and checked on the cluster, follows its revised bottom, and passes the GPU in order', async () => {
  const p = onCluster({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n',
    config: {
      interval: '2s',
      merge: { auto: false },
      checks_runner: 'rack',
      hardware: { command: 'cat *.txt', runner: 'gpu' },
    },
    agents: {
      implementer: ({ task, write, read }) => write(`${task}.txt`, task === 'T1' ? 'first ' : `on ${read('T1.txt')}`),
      fixer: ({ write }) => write('T1.txt', 'revised '),
    },
  });
  await p.toIdle();
  expect(p.calls('implementer').map(({ env }) => env.SLURMD_NODENAME)).toEqual(
    Array(2).fill(expect.stringMatching(/^n/)),
  );
  expect(p.merged()).toEqual([]);

  await p.run('revise', 'T1', 'Say it another way.');
  await p.toIdle();
  await p.run('approve', 'T1', 'T2');
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect(p.merged()).toEqual(['T1: First', 'T2: Second']);
  expect(p.git('show', '--name-only', '--format=', 'origin/main')).toBe('ROADMAP.md\nT2.txt');
  expect(p.outcomes('hardware').at(-1)).toMatchObject({ pass: true, numbers: 'revised on first' });
  expect(fs.existsSync(p.worktree('T2'))).toBe(false);
});

test('a roadmap is merged with agents on both nodes and the gate on the GPU, though a node is lost', async () => {
  const p = onCluster({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    env: { MY_API_KEY: SECRET },
    config: {
      interval: '2s',
      hardware: { command: 'echo "GPU $CUDA_VISIBLE_DEVICES of $(uname -n)"', runner: 'gpu' },
    },
    agents: {
      implementer: async (agent) => {
        agent.write(`${agent.task}.${agent.turn}.txt`);
        await agent.gate();
      },
    },
  });
  const run = p.toIdle();
  await until(() => p.calls().length === 2, 'both agents');
  const on = Object.fromEntries(p.calls().map(({ env, task }) => [env.SLURMD_NODENAME, task]));
  expect(Object.keys(on).toSorted()).toEqual(['n1', 'n2']);
  await until(() => fs.existsSync(join(p.worktree(on.n1), `${on.n1}.1.txt`)), 'an edit on n1');
  expect(await cluster.filesWith(`HOME=${p.home}`)).not.toEqual([]);
  expect(await cluster.filesWith(SECRET)).toEqual([]);

  await cluster.cut('n1');
  p.open();
  await until(() => p.ledger().troubles.some(({ action }) => action === 'job'), 'the loss to be noticed');
  // Ends the minute's cool-down.
  await p.run('resume');

  expect(await run).toMatchObject({ code: 0 });
  expect(await p.states()).toEqual({ T1: 'done', T2: 'done' });
  expect(p.filesOnBase()).toEqual(expect.arrayContaining([`${on.n1}.1.txt`, `${on.n1}.2.txt`, `${on.n2}.1.txt`]));
  expect(p.outcomes('implement').filter(({ kind }) => kind !== 'done')).toMatchObject([
    { edited: true, unavailable: { subject: 'runner:rack', detail: expect.stringContaining('NODE_FAIL') } },
  ]);
  expect(p.outcomes('hardware')).toMatchObject(Array(2).fill({ pass: true, numbers: 'GPU 0 of n2' }));
});

test('queued jobs cost one squeue a tick and no time of their deadline, and a killed tick submits none twice', async () => {
  const p = onCluster({ roadmap: '- [ ] T1: First\n- [ ] T2: Second\n', config: { limits: { job_timeout: '20s' } } });
  const blocker = await occupy();
  const sbatch = join(p.env.PATH, 'sbatch');
  fs.renameSync(sbatch, `${sbatch}.real`);
  // The first call submits the job, and then kills the tick that made it.
  const once = `#!/bin/sh\nsbatch.real "$@"\nmkdir "$0.called" 2>/dev/null && kill -9 $PPID\nexit 0\n`;
  fs.writeFileSync(sbatch, once, { mode: 0o755 });
  expect((await p.run('tick')).code).toBeUndefined();
  expect([p.called('sbatch'), p.called('squeue')]).toEqual([1, 0]);

  await p.json('tick');
  const submitted = Date.now();
  expect([p.called('sbatch'), p.called('squeue')]).toEqual([2, 1]);

  await until(async () => (await queue('%r')).includes('Resources'), "Slurm's reason");
  expect((await p.run('status')).stdout).toContain('queued on rack (Resources)');
  expect((await p.json('status')).jobs[0]).toMatchObject({
    task: 'T1',
    pid: null,
    runner: 'rack',
    queued: 'Resources',
  });

  await until(() => Date.now() - submitted > 20_000, 'the deadline to pass');
  await cluster.call('scancel', blocker);
  await p.jobsEnded();
  expect(p.outcomes('implement')).toMatchObject([{ kind: 'done' }, { kind: 'done' }]);
});

test('a pre-empted check is neither a failure nor a pass, and is not requeued', async () => {
  // On the signal, one of the two exits with 0 and the other with 1.
  const check = 'trap "exit $((ORCHESTRATOR_SLOT - 1))" TERM; echo >"$ORCHESTRATOR_ARTIFACTS/began"; sleep 300 & wait';
  const p = onCluster({ roadmap: '- [ ] T1: First\n- [ ] T2: Second\n' });
  p.configure({ checks: [check], checks_runner: 'rack' });
  await p.step();
  await p.json('tick');
  await until(() => p.folders('verify').every((id) => fs.existsSync(p.state('jobs', id, 'artifacts/began'))), 'checks');

  const urgent = await occupy('--partition=urgent');
  await p.jobsEnded();
  expect(p.outcomes('verify')).toMatchObject(Array(2).fill({ edited: false, unavailable: { subject: 'runner:rack' } }));
  await until(async () => (await queue('%i')) === urgent, 'only the urgent job to be left');
  expect((await p.json('tick')).plan).toMatchObject({ actions: [], waits: Array(2).fill({ reason: 'cooldown' }) });
});

test('stop cancels running and queued jobs, also with a broken config', async () => {
  const p = onCluster({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    options: ['--nodelist=n1'],
    agents: { implementer: (agent) => agent.gate() },
  });
  await p.json('tick');
  await until(() => p.calls().length === 1, 'the first agent');
  expect((await p.json('status')).jobs).toMatchObject([{ host: 'n1', pid: null }, { queued: expect.any(String) }]);

  p.configure({ runners: 'broken' });
  expect(await p.run('stop')).toMatchObject({ code: 0 });
  expect(p.outcomes('implement')).toEqual([{ kind: 'cancelled' }, { kind: 'cancelled' }]);
  await until(async () => (await queue('%i')) === '', 'the queue to empty');
  expect(p.calls()).toHaveLength(1);
});

test('a job that ends on a node wakes a tick on this machine, whatever its path holds', async () => {
  const p = placedIn(join(tempDir(), '100%j of $HOME'));
  await p.json('tick', '--wake');
  const read = (kind: string, file: string) => fs.readFileSync(p.state('jobs', p.folders(kind)[0], file), 'utf8');
  await until(() => p.ledger().changes[0]?.jobs[1], 'the next job');
  fs.rmSync(p.state('wake.json'));
  await until(() => p.folders('verify').length === 1, 'its folder');
  await p.jobsEnded();
  expect(JSON.parse(read('implement', 'claim.json')).host).toMatch(/^n[12]$/);
  expect(JSON.parse(read('verify', 'claim.json')).host).toBe(hostname());
});

test('doctor proves the shared folders with a job, and leaves none in a full queue', async () => {
  const p = onCluster();
  const { stdout } = await p.run('doctor', '--no-checks');
  expect(stdout).toMatch(/runner rack.*a job on n\d shares/);
  expect(stdout).toMatch(/runner gpu.*a job on n2 shares/);
  const blocker = await occupy();
  expect(await doctor(p, 1)).toMatchObject(
    Array(2).fill({ status: 'warn', message: expect.stringContaining('queued') }),
  );
  expect(await queue('%i')).toBe(blocker);
  expect(fs.readdirSync(`${p.root}.worktrees`)).toEqual([]);
});

test('without its controller, a running job keeps its slot and can be stopped, and a new one is unavailable', async () => {
  const p = onCluster({ agents: { implementer: (agent) => agent.gate() } });
  await p.json('tick');
  await until(() => p.calls().length === 1, 'the agent');
  await cluster.cut('controller');
  p.push({ 'ROADMAP.md': '- [ ] T1: First\n- [ ] T2: Second\n' });

  const { plan } = await p.json('tick');
  expect(plan).toMatchObject({ dispatch: ['T2'], waits: [{ task: 'T1', reason: 'running' }] });
  expect(await p.run('stop')).toMatchObject({ code: 0 });
  expect(p.outcomes('implement')).toMatchObject([
    { kind: 'cancelled' },
    { unavailable: { cause: 'outage', detail: expect.stringContaining('Unable to contact slurm controller') } },
  ]);
});

test('a refused option is named, and blocks no task', async () => {
  const p = onCluster({ options: ['--partition=nowhere'] });
  expect(await p.run('tick')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('partition specified: nowhere'),
  });
  const { tasks, action_items } = await p.json('status');
  expect(tasks).toMatchObject([{ state: 'active' }]);
  expect(action_items.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^In the last tick, T1: start failed.*nowhere/),
    expect.stringMatching(/runner rack .*nowhere/),
  ]);
});

test('a folder that the nodes do not see is named', async () => {
  const p = placedIn(cluster.unshared);
  expect(await doctor(p)).toMatchObject(Array(2).fill({ status: 'fail', message: expect.stringContaining(p.state()) }));

  await p.json('tick');
  await until(async () => (await queue('%i')) === '', 'the job to fail');
  await p.json('tick');
  const { action_items } = await p.json('status');
  expect(action_items).toMatchObject([{ message: expect.stringContaining(`without writing ${p.state('jobs')}`) }]);
});
