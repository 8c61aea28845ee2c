import { configSchema } from '../../src/config/config.ts';
import { checksKey } from '../../src/engine/gates/evidence.ts';
import { hardwareKey } from '../../src/engine/gates/hardware.ts';
import { verifyKey } from '../../src/engine/gates/verify.ts';
import { plan } from '../../src/engine/plan.ts';
import type { World } from '../../src/engine/world.ts';
import type { BranchFacts } from '../../src/model/branches.ts';
import type { Ci, ForgeSnapshot, Pull } from '../../src/model/forge.ts';
import type { Diff, Job, Outcome, Work } from '../../src/model/job.ts';
import { type Change, emptyLedger } from '../../src/model/ledger.ts';
import type { Task } from '../../src/model/task.ts';
import { withFailure } from '../../src/model/trouble.ts';
import { planJson } from '../../src/report/plan-json.ts';

export const NOW = Date.UTC(2030, 0, 15, 12);
export const sha = (name: string) => Buffer.from(name).toString('hex').padEnd(40, '0').slice(0, 40);
export const TIP = sha('tip');

const DRAFTER = { alias: 'drafter', lineage: 'qwen' };
const SECOND = { alias: 'second', lineage: 'anthropic' };
const AGENTS = {
  implement: [{ role: 'implementer', ...DRAFTER }],
  fix: [{ role: 'fixer', ...DRAFTER }],
  review: [{ role: 'reviewer', ...SECOND }],
};

export function ci(state: Ci['state'], rest: Partial<Ci> = {}): Ci {
  return { state, checks: [], advisory: [], ...rest };
}

export function task(id: string, rest: Partial<Task> = {}): Task {
  const text = `- [ ] ${id}: Title of ${id}`;
  const empty = { dependsOn: [], acceptance: [], proofs: [], groundRules: '', files: [], hardware: false, docs: false };
  return {
    id,
    title: `Title of ${id}`,
    file: 'ROADMAP.md',
    line: 1,
    status: 'open',
    priority: 0,
    text,
    fingerprint: id,
    ...empty,
    ...rest,
  };
}

/** A world for the planner, with a green base and nothing started. `config` is as a user would write it. */
export function world(tasks: Array<Task | string> = [], config: object = {}, { hosted = false } = {}) {
  const parsed = configSchema.parse({
    roadmap: ['ROADMAP.md'],
    checks: ['npm test'],
    harnesses: {
      drafter: { kind: 'command', command: 'draft', lineage: DRAFTER.lineage },
      second: { kind: 'command', command: 'review', lineage: SECOND.lineage },
    },
    roles: { implementer: 'drafter', reviewer: 'second' },
    ...config,
  });
  return {
    now: NOW,
    utcOffset: 0,
    config: parsed,
    ledger: {
      ...emptyLedger(),
      base: { first: TIP, checks: checksKey(parsed), green: [TIP], red: [], passed_at: NOW },
    } as World['ledger'],
    roadmap: { tasks: tasks.map((one) => (typeof one === 'string' ? task(one) : one)), problems: [] },
    git: {
      base: 'main',
      tip: TIP,
      worktrees: '/repo.worktrees',
      taken: new Set<string>(),
      branches: new Map<string, BranchFacts>(),
    },
    forge: {
      hosted,
      base: { sha: hosted ? TIP : undefined, ci: ci(hosted ? 'pass' : 'off') },
      pulls: [],
    } as ForgeSnapshot,
    jobs: new Map(),
    hardwareHolder: undefined as string | undefined,
  };
}

export type TestWorld = ReturnType<typeof world>;

export function pull(number: number, rest: Partial<Pull> = {}): Pull {
  const flags = { draft: false, fork: false, awaitsHuman: false, inMergeQueue: false };
  return {
    number,
    title: 'A change',
    branch: `feature-${number}`,
    head: sha(`pull ${number}`),
    state: 'open',
    labels: [],
    mergeable: 'yes',
    ci: ci('pass'),
    ...flags,
    ...rest,
  };
}

/** Adds a job to a list. Without an outcome it is running. */
export function addJob(w: TestWorld, jobs: Job[], work: Work, outcome?: Outcome) {
  const agents = AGENTS[work.kind] ?? [];
  const id = `job-${w.ledger.next_job++}`;
  const job: Job = { id, work, started_at: w.now - 1000, slot: w.ledger.next_job, agents, base: w.git.tip };
  if (outcome) job.result = { outcome, ended_at: w.now - 500, runs: agents };
  else w.jobs.set(id, { state: 'running', pid: 123 });
  jobs.push(job);
  // As when a tick settles it: a base that has failed is not tried again at once.
  if (work.kind === 'check-base' && outcome && !('pass' in outcome && outcome.pass))
    w.ledger.troubles = withFailure(w.ledger, {
      action: 'job',
      subject: 'base',
      cause: 'outage',
      detail: '',
      at: w.now,
    });
  return job;
}

/** A change that its implementer has finished. Its methods each add one step of history, and chain. */
export function drafted(w: TestWorld, id = 'T1') {
  if (!w.roadmap.tasks.some((one) => one.id === id)) w.roadmap.tasks.push(task(id));
  const listed = w.roadmap.tasks.find((one) => one.id === id);
  const branch = `orchestrator/${id}`;
  const change: Change = {
    task: id,
    title: listed.title,
    branch,
    worktree: `/repo.worktrees/${id}`,
    started_at: NOW - 60_000,
    base: TIP,
    jobs: [],
    retryFrom: 0,
    approved: [],
  };
  const facts: BranchFacts = { head: sha(`${id} head`), remoteAhead: false, containsTip: true, rewound: false };
  w.ledger.changes.push(change);
  w.git.branches.set(branch, facts);
  const moveHead = () => (facts.head = sha(`${id} head ${change.jobs.length}`));

  const self = {
    change,
    facts,
    task: listed,
    pull: undefined as Pull | undefined,
    job(work: Work, outcome?: Outcome) {
      addJob(w, change.jobs, work, outcome);
      return self;
    },
    /** A failure comes with its reruns. */
    verified({ pass = true, ...diff }: Partial<Diff> & { pass?: boolean } = {}) {
      const checks = [{ source: 'check' as const, command: 'npm test', pass, ms: 1 }];
      const whole = {
        base: change.base,
        files: ['src/a.js'],
        deletedTests: [],
        skips: [],
        screened: [],
        marked: true,
        ...diff,
      };
      for (let run = 0; run <= (pass ? 0 : w.config.limits.check_reruns); run++)
        self.job(
          { kind: 'verify', sha: facts.head, key: verifyKey(w.config, listed) },
          { kind: 'checked', pass, checks, diff: whole },
        );
      return self;
    },
    published() {
      change.pr ??= w.ledger.next_change++;
      Object.assign(change, { publishing: true, pushed: { sha: facts.head, at: w.now - 1000 } });
      facts.remote = facts.head;
      self.pull = pull(change.pr, { branch, head: facts.head, ci: ci(w.forge.hosted ? 'pass' : 'off') });
      w.forge.pulls = [...w.forge.pulls.filter(({ number }) => number !== change.pr), self.pull];
      return self;
    },
    reviewed: (signedOff = true) =>
      self.job(
        { kind: 'review', sha: facts.head, key: listed.fingerprint },
        { kind: 'reviewed', signedOff, reason: signedOff ? '' : 'it is unwired' },
      ),
    measured: (pass = true) =>
      self.job(
        { kind: 'hardware', sha: facts.head, key: hardwareKey(w.config.hardware) },
        { kind: 'measured', pass, numbers: '42 fps', artifacts: '/artifacts' },
      ),
    fixed: (cause: 'ci' | 'review' | 'rebase' | 'hardware' = 'ci') =>
      self.job(
        { kind: 'fix', sha: facts.head, cause, failure: { summary: 'it failed' } },
        { kind: 'done', head: moveHead(), base: change.base, summary: '' },
      ),
    /** The round before a hold, in which a fixer leaves the change as it is. */
    explained: (summary = 'The task calls for it.') =>
      self.job(
        { kind: 'fix', sha: facts.head, cause: 'audit', failure: { summary: 'it loses a test', held: true } },
        { kind: 'unchanged', summary },
      ),
    updated({ foreign = false, altered = undefined as string[] | undefined } = {}) {
      Object.assign(facts, { containsTip: true, remoteAhead: false });
      change.base = w.git.tip;
      return self.job(
        { kind: 'update', sha: facts.head, onto: w.git.tip, foreign },
        { kind: 'updated', head: moveHead(), base: w.git.tip, altered },
      );
    },
  };
  return self.job({ kind: 'implement' }, { kind: 'done', head: facts.head, base: TIP, summary: '' });
}

/** A change that the planner merges. A test alters one fact of it. */
export function mergeable(w: TestWorld, id = 'T1') {
  return drafted(w, id).verified().published().reviewed();
}

/** Moves the base on, as a push does. */
export function moveBase(w: TestWorld, name = 'new tip', { green = true } = {}) {
  w.git.tip = sha(name);
  if (w.forge.hosted) w.forge.base.sha = w.git.tip;
  if (green) w.ledger.base.green.push(w.git.tip);
  for (const facts of w.git.branches.values()) facts.containsTip = false;
}

/** The plan, with its actions as `kind task` (statuses left out) and its waits' reasons by task. */
export function planned(w: World) {
  const result = plan(w);
  const json = planJson({ world: w, plan: result });
  return {
    ...result,
    json,
    does: json.actions
      .filter(({ kind }) => kind !== 'statuses')
      .map(({ kind, task }) => `${kind} ${task ?? ''}`.trim()),
    reasons: Object.fromEntries(result.waits.map((wait) => [wait.task, wait.reason])),
    states: Object.fromEntries(result.tasks.map((view) => [view.id, view.state])),
  };
}
