// What a real cluster will not do on demand. Slurm's clients are scripts here; test/real/slurm.test.ts has the real ones.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Job } from '../../src/model/job.ts';
import { claimFolder, jobFolder, writeResult } from '../../src/store/job-folder.ts';
import { routingRunner } from '../../src/runner/routing.ts';
import { checkRunners } from '../../src/runner/slurm/doctor.ts';
import { tempDir } from '../support/temp.ts';
import { TIP, world } from '../support/world.ts';

const RECORD = 'printf "%s\\n" "$@" >"$0.args"; echo >>"$0.calls"';

function site(clients: Record<string, string>, runner: object = {}) {
  const home = tempDir();
  const root = join(home, 'repo');
  for (const [name, body] of Object.entries({ squeue: '', scancel: '', ...clients })) {
    fs.writeFileSync(join(home, name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${RECORD}\n${body}\n`, { mode: 0o755 });
  }
  vi.stubEnv('PATH', home);
  onTestFinished(() => void vi.unstubAllEnvs());

  const agents = [{ role: 'implementer' as const, alias: 'drafter', lineage: 'qwen' }];
  const job: Job = { id: 'j', work: { kind: 'implement' }, started_at: 0, slot: 1, agents, base: TIP, runner: 'rack' };
  const harnesses = { drafter: { kind: 'command', command: 'x', runner: 'rack', env: ['MY_API_KEY', 'OTHER_TOKEN'] } };
  const { config } = world([], { runners: { rack: { kind: 'slurm', ...runner } }, harnesses });
  const folder = jobFolder(root, job.id);
  fs.mkdirSync(folder.path, { recursive: true });
  const read = (name: string) => (fs.existsSync(join(home, name)) ? fs.readFileSync(join(home, name), 'utf8') : '');
  const port = routingRunner(root);
  return {
    root,
    config,
    job,
    folder,
    port,
    read,
    start: () => port.start({ job, config, base: 'main', worktrees: `${root}.worktrees` }),
    state: async () => (await port.observe([job])).get(job.id),
    outcome: () => JSON.parse(fs.readFileSync(folder.result, 'utf8')).outcome,
  };
}

/** An squeue that lists the job that it is asked about, once in each of these states. */
const listing = (...states: string[]) =>
  `for a; do case $a in --name=*) n=\${a#*=};; esac; done; for s in ${states.join(' ')}; do echo "$n|7|$s|n1|Priority"; done`;

describe.skipIf(process.platform === 'win32')('the Slurm runner', () => {
  test('a missing sbatch is named, and the job is unavailable', async () => {
    const s = site({});
    await expect(s.start()).rejects.toThrow('sbatch is not on the PATH');
    expect(s.outcome()).toMatchObject({ edited: false, unavailable: { subject: 'runner:rack', cause: 'unknown' } });
  });

  test('a job whose submission got no reply cannot begin later', async () => {
    const s = site({ sbatch: 'echo "sbatch: error: Socket timed out on send/recv operation" >&2; exit 1' });
    await expect(s.start()).rejects.toThrow('timed out');
    expect(s.outcome()).toMatchObject({ unavailable: { cause: 'outage' } });
    expect(await claimFolder(s.folder)).toBe(false);
  });

  test('a job that has begun is left running, though its submission got no reply', async () => {
    const s = site({ sbatch: 'echo "Socket timed out" >&2; exit 1' });
    await claimFolder(s.folder);
    await expect(s.start()).rejects.toThrow('timed out');
    expect(fs.existsSync(s.folder.result)).toBe(false);
  });

  test('Slurm gets only the secrets that are listed, and none in the script or its arguments', async () => {
    const s = site({ sbatch: 'cat >"$0.script"; env >"$0.env"; echo 7' }, { pass_secrets: ['OTHER_TOKEN'] });
    const secrets = { MY_API_KEY: 'made-up-1', DATABASE_URL: 'pg://me:made-up-2@db/x', OTHER_TOKEN: 'made-up-3' };
    for (const [name, value] of Object.entries(secrets)) vi.stubEnv(name, value);
    await s.start();
    expect(s.read('sbatch.env').match(/made-up-\d/g)).toEqual(['made-up-3']);
    expect(s.read('sbatch.script') + s.read('sbatch.args')).not.toContain('made-up');
    expect(s.read('sbatch.script')).toContain('environment: MY_API_KEY.');
  });

  test('Slurm is not asked about a local job or one with a result, nor twice in a row about a live one', async () => {
    const s = site({ squeue: listing('RUNNING') });
    await s.port.observe([{ ...s.job, runner: undefined }]);
    expect(s.read('squeue.calls')).toBe('');
    await s.state();
    await s.state();
    await writeResult(s.folder, { outcome: { kind: 'watched' }, ended_at: 0, runs: [] });
    expect(await s.state()).toMatchObject({ state: 'finished' });
    expect(s.read('squeue.calls')).toBe('\n');
  });

  test.each([
    [[], { state: 'unstarted' }],
    [['PENDING'], { state: 'queued', reason: 'Priority' }],
    [['SUSPENDED'], { state: 'queued', reason: 'SUSPENDED' }],
    [['RUNNING'], { state: 'queued', reason: 'RUNNING on n1, not begun' }],
    [['PREEMPTED'], { state: 'abandoned' }],
  ])('a job listed as %j is %j', async (states, expected) => {
    expect(await site({ squeue: listing(...states) }).state()).toEqual(expected);
  });

  test.each(['RUNNING PENDING COMPLETED', 'SOMETHING_NEW'])(
    'a job that has begun and is listed as %s runs',
    async (states) => {
      const s = site({ squeue: listing(states) });
      await claimFolder(s.folder);
      expect(await s.state()).toEqual({ state: 'running', host: 'n1' });
    },
  );

  test("the owner's defaults for sbatch send no job to another cluster", async () => {
    const s = site({ sbatch: 'env >"$0.env"; echo 7' });
    for (const name of ['SBATCH_CLUSTERS', 'SBATCH_ACCOUNT']) vi.stubEnv(name, 'other');
    await s.start();
    expect(s.read('sbatch.env').match(/SBATCH_\w+/g)).toEqual(['SBATCH_ACCOUNT']);
  });

  test('doctor cancels its job when squeue fails', async () => {
    const s = site({ sbatch: 'echo 7', squeue: 'echo broken >&2; exit 1' });
    expect(await checkRunners(s)).toMatchObject([{ status: 'fail', message: 'squeue failed: broken' }]);
    expect(s.read('scancel.args')).toContain('--name=orchestrator-doctor-');
  });

  test("the owner's defaults for squeue hide no job", async () => {
    const s = site({ squeue: `[ -n "$SQUEUE_PARTITION" ] && exit; ${listing('RUNNING')}` });
    vi.stubEnv('SQUEUE_PARTITION', 'other');
    await claimFolder(s.folder);
    expect(await s.state()).toMatchObject({ state: 'running' });
  });

  test('a failing squeue makes a job unknown, not lost', async () => {
    const s = site({ squeue: 'echo "Unable to contact slurm controller" >&2; exit 1' });
    expect(await s.state()).toEqual({ state: 'unknown', reason: 'squeue failed: Unable to contact slurm controller' });
  });

  test('a job that Slurm has given up still runs for as long as it touches its claim', async () => {
    const s = site({ squeue: listing('NODE_FAIL') });
    await claimFolder(s.folder);
    const pulse = setInterval(() => fs.utimesSync(s.folder.claim, new Date(), new Date()), 20);
    expect(await s.state().finally(() => clearInterval(pulse))).toEqual({ state: 'running' });
  });
});
