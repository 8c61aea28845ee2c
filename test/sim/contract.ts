import { expect, test } from 'vitest';
import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { Ports, Repository, Runner, Source, Store } from '../../src/engine/ports.ts';
import type { Job } from '../../src/model/job.ts';
import { type Change, emptyLedger, type Ledger, type Leftover } from '../../src/model/ledger.ts';
import { readBase } from '../../src/tick/observe.ts';
import type { Repository as History } from '../forge/contract.ts';
import { until } from '../support/wait.ts';

export function storeContract(setUp: () => Store) {
  test('it starts empty, has one holder at a time, and keeps what was saved and not what was changed since', async () => {
    const store = setUp();
    expect(await store.load()).toEqual(emptyLedger());
    const release = await store.lock(0);
    expect(await store.lock(0)).toBeUndefined();

    const ledger: Ledger = { ...emptyLedger(), mode: 'paused', front: undefined };
    await store.save(ledger);
    ledger.next_job = 9;
    await release!();
    expect(await store.load()).toStrictEqual({ ...emptyLedger(), mode: 'paused' });
    await (await store.lock(0))!();
  });
}

interface RunnerRig {
  port: Runner;
  /** A commit whose checks run until `letFinish`, and then fail. */
  sha: string;
  spec: Pick<JobSpec, 'config' | 'worktrees'>;
  begun(): Promise<unknown>;
  letFinish(): unknown;
  killSupervisor(id: string): Promise<void>;
}

export function runnerContract(setUp: () => RunnerRig) {
  function withJob() {
    const rig = setUp();
    const { port, sha, spec } = rig;
    const job: Job = {
      id: 'job',
      work: { kind: 'check-base', sha, key: '' },
      started_at: 0,
      slot: 1,
      agents: [],
      base: sha,
    };
    const state = async () => {
      const seen = (await port.observe([job])).get(job.id)!;
      return seen.state === 'finished' ? seen.result.outcome.kind : seen.state;
    };
    const reaches = (wanted: string) => until(async () => (await state()) === wanted, `the job to be ${wanted}`);
    return { rig, job, state, reaches, start: () => port.start({ ...spec, job, base: 'main' }) };
  }

  test('a job may be started twice, and its result outlasts a later start or end', async () => {
    const { rig, job, state, reaches, start } = withJob();
    expect(await state()).toBe('unstarted');
    await start();
    await rig.begun();
    await start();
    expect(await state()).toBe('running');
    rig.letFinish();
    await reaches('checked');
    await start();
    await rig.port.end(job, 'lost');
    expect((await rig.port.observe([job])).get(job.id)).toMatchObject({
      result: { outcome: { kind: 'checked', pass: false } },
    });
  });

  test('a job whose supervisor is killed is abandoned until it is ended', async () => {
    const { rig, job, state, reaches, start } = withJob();
    await start();
    await rig.begun();
    await rig.killSupervisor(job.id);
    await reaches('abandoned');
    await rig.port.end(job, 'lost');
    expect(await state()).toBe('lost');
  });

  test('a job that is ended before its start never runs', async () => {
    const { rig, job, state, start } = withJob();
    await rig.port.end(job, 'cancelled');
    await start();
    expect(await state()).toBe('cancelled');
  });
}

interface RepositoryRig {
  port: Repository;
  source: Source;
  history: History;
  roadmap(done: boolean): Record<string, string>;
  /** Moves the remote's base, if need be by force, and leaves this checkout unaware. */
  setBase(sha: string): Promise<unknown>;
  worktree: string;
  open(place: Leftover, sha: string): Promise<void>;
  leaveStrayFile(worktree: string): void;
}

export function repositoryContract(setUp: () => Promise<RepositoryRig>) {
  const branch = 'orchestrator/T1';

  async function withChange() {
    const rig = await setUp();
    const { port, history, worktree } = rig;
    const base = await history.commit('main', history.first, rig.roadmap(false));
    await rig.setBase(base);
    const head = await history.commit(branch, base, { 'work.txt': 'work', ...rig.roadmap(true) });
    const change: Change = {
      task: 'T1',
      title: '',
      branch,
      worktree,
      started_at: 0,
      base,
      jobs: [],
      retryFrom: 0,
      approved: [],
    };
    const ledger: Ledger = { ...emptyLedger(), changes: [change] };
    const read = () => readBase({ repository: port, source: rig.source } as Ports, ledger);
    const facts = async () => {
      await port.fetch(ledger);
      const { foreign = false, ...rest } = (await read()).git.branches.get(branch);
      expect(foreign).toBe(false);
      return rest;
    };
    return { rig, port, history, base, head, change, ledger, read, facts };
  }

  test("the base is as last fetched, and a branch is known by how it stands to that and to a person's push", async () => {
    const { rig, port, history, base, head, read, facts } = await withChange();
    const { tree } = await facts();
    expect(tree).toMatch(/^[0-9a-f]{40}$/);
    expect(await facts()).toEqual({ head, tree, remoteAhead: false, containsTip: true, rewound: false });
    const moved = await history.commit('main', base, { 'other.txt': 'other' });
    await rig.setBase(moved);
    const { git, roadmap } = await read();
    expect([git.tip, [...git.taken], await port.isStale(base)]).toEqual([base, ['t1'], true]);
    expect(roadmap.tasks).toMatchObject([{ id: 'T1', status: 'open' }]);

    const remote = await history.commit('theirs', head, { 'theirs.txt': 'theirs' });
    await history.push(branch, remote);
    expect(await facts()).toEqual({ head, tree, remote, remoteAhead: true, containsTip: false, rewound: false });

    const ticked = await history.commit('main', moved, rig.roadmap(true));
    await rig.setBase(ticked);
    expect(await facts()).toMatchObject({ landed: false });
    await rig.setBase(await history.commit('main', ticked, { 'work.txt': 'work' }));
    expect(await facts()).toMatchObject({ landed: true });
  });

  test('a branch is rewound if it holds a dropped commit, also one that a job took in without saying so', async () => {
    const { rig, history, base, change, facts } = await withChange();
    const dropped = await history.commit('main', base, { 'dropped.txt': 'dropped' });
    change.jobs.push({ id: 'job', work: { kind: 'implement' }, started_at: 0, slot: 1, agents: [], base: dropped });
    expect(await facts()).toMatchObject({ rewound: false });
    await history.commit(branch, dropped, { 'work.txt': 'work' });
    expect(await facts()).toMatchObject({ rewound: true });

    Object.assign(change, { base: dropped, jobs: [] });
    expect(await facts()).toMatchObject({ rewound: true });
    await rig.setBase(dropped);
    expect(await facts()).toMatchObject({ rewound: false });
  });

  test.each([false, true])('a leftover is collected only at its head and with no edits (edits: %s)', async (edits) => {
    const { rig, port, base, head, ledger, facts } = await withChange();
    const leftover = { branch, worktree: rig.worktree };
    const line = { task: 'T1', title: '', end: 'merged', at: 0, evidence: [], runs: [], leftover };
    Object.assign(ledger, { changes: [], finished: [line] });
    await rig.open(leftover, head);
    if (edits) rig.leaveStrayFile(rig.worktree);
    expect(await facts()).toMatchObject({ head, worktree: edits ? 'dirty' : 'clean' });
    await expect(port.collect(leftover, base)).rejects.toThrow('has moved');

    const collected = await port.collect(leftover, head).then(
      () => true,
      () => false,
    );
    expect(collected).toBe(!edits);
    expect(await facts()).toMatchObject(edits ? { head, worktree: 'dirty' } : { head: undefined, worktree: 'missing' });
  });
}
