import { jobSpec, type JobSpec } from '../engine/dispatch/job-spec.ts';
import { claim, isLease, type Lease } from '../engine/dispatch/leases.ts';
import { describeOutcome } from '../engine/explain/job-words.ts';
import { changedPaths, resolveRef } from '../git/commits.ts';
import { git, tryGit } from '../git/git.ts';
import { authorsCommits } from '../git/own/seal.ts';
import { pushIfAt, sharedRef } from '../git/remote.ts';
import { mayBeDoneAlready } from '../model/already-done.ts';
import { InputError } from '../model/errors.ts';
import type { Outcome } from '../model/job.ts';
import type { Change, Ledger } from '../model/ledger.ts';
import { oneLine, printable, short, tail } from '../model/text/text.ts';
import { readJsonIfWhole } from '../os/files.ts';
import { endLease, leaseResult } from '../runner/lease.ts';
import { jobFolder } from '../store/job-folder.ts';
import { readResult } from '../store/job-result.ts';
import { observe, readBase } from '../tick/observe.ts';
import { withLedger } from './owner.ts';
import type { Workspace } from './workspace.ts';

export interface Completion {
  lease: string;
  sha: string;
  summary?: string;
  tokens?: number;
  usd?: number;
}

/** Records a lease, if a task is ready and every cap and guard allows it. */
export async function claimTask(
  workspace: Workspace,
  alias: string,
): Promise<{ job: Lease; spec: JobSpec } | { reason: string }> {
  const { store, runner, machine } = workspace;
  return withLedger(workspace, async (ledger) => {
    const objection = await machine.guard();
    if (objection !== undefined) return { reason: objection };
    const world = await observe(workspace, ledger, { fetch: true });
    const claimed = claim(world, alias);
    if ('reason' in claimed) return claimed;
    const spec = jobSpec(world, claimed.ledger, claimed.job);
    await store.save(claimed.ledger);
    await store.record(claimed.events);
    await runner.start(spec);
    return { job: claimed.job, spec };
  });
}

/**
 * Makes the pushed commit the head of the task's own branch, where a tick finds it as it would any implementer's.
 * Returns the task. Saying the same again, after a lost reply, is harmless.
 */
export async function completeTask(workspace: Workspace, alias: string, completion: Completion): Promise<string> {
  const { root, checkout, clock } = workspace;
  const { lease, sha, summary = '', tokens, usd } = completion;
  return withLedger(workspace, async (ledger) => {
    const merged = await mergedUnder(root, ledger, alias, completion);
    if (merged !== undefined) return merged;
    const { job, change, ended } = await findLease(workspace, ledger, alias, lease);
    if (ended && (ended.kind !== 'done' || ended.head !== sha)) throw over(ended);
    // A server that died between the result and the branch has left a task that a tick takes for undrafted.
    const later = change.jobs.slice(change.jobs.indexOf(job) + 1);
    if (later.some(({ work }) => work.kind === 'implement'))
      throw new InputError(`${change.task} has been started afresh since. Claim a task again.`);
    if (later.length > 0) return change.task;
    if (!ended) {
      const base = await checkPush(workspace, ledger, job, change, completion);
      const commits = await authorsCommits(root, sha, [base]);
      const outcome: Outcome = { kind: 'done', head: sha, base, commits, summary: tail(printable(summary), 3000) };
      await endLease(root, job, outcome, clock.now(), { tokens, usd });
    }
    const ref = `refs/heads/${change.branch}`;
    if ((await resolveRef(root, ref)) !== sha) await git(root, ['update-ref', ref, sha, '']);
    // The work is safe on the task's branch, so a lease's branch that will not go is only clutter.
    await pushIfAt(checkout, job.lease.branch, sha, '').catch(() => undefined);
    return change.task;
  });
}

/** Gives a task back: at no cost to it, or with a question that blocks it until the owner answers. */
export async function releaseTask(
  workspace: Workspace,
  alias: string,
  { lease, blocked }: { lease: string; blocked?: string },
): Promise<string> {
  return withLedger(workspace, async (ledger) => {
    const { job, change, ended } = await findLease(workspace, ledger, alias, lease);
    if (ended) throw over(ended);
    const outcome: Outcome = blocked ? { kind: 'blocked', reason: oneLine(blocked, 600) } : { kind: 'cancelled' };
    await endLease(workspace.root, job, outcome, workspace.clock.now());
    return change.task;
  });
}

/** The task, if this very completion has merged since. The ledger forgets its lease then, but its folder stays. */
async function mergedUnder(
  root: string,
  { changes, finished }: Ledger,
  alias: string,
  { lease, sha }: Completion,
): Promise<string | undefined> {
  if (!/^[\w-]+$/.test(lease) || changes.some(({ jobs }) => jobs.some(({ id }) => id === lease))) return undefined;
  const folder = jobFolder(root, lease);
  const [spec, result] = await Promise.all([readJsonIfWhole<JobSpec>(folder.spec), readResult(folder)]);
  const same = spec?.job.agents[0]?.alias === alias && result?.outcome.kind === 'done' && result.outcome.head === sha;
  return finished.find(({ task, end }) => same && task === spec.assignment?.task.id && end === 'merged')?.task;
}

async function findLease(
  { root, clock }: Workspace,
  { changes }: Ledger,
  alias: string,
  id: string,
): Promise<{ job: Lease; change: Change; ended?: Outcome }> {
  for (const change of changes) {
    const job = change.jobs.filter(isLease).find((one) => one.id === id && one.agents[0]?.alias === alias);
    if (!job) continue;
    return { job, change, ended: (job.result ?? (await leaseResult(root, job, clock.now())))?.outcome };
  }
  throw new InputError(`${alias} holds no lease "${oneLine(id, 80)}". Give the lease that claim_task returned.`);
}

function over(outcome: Outcome): InputError {
  return new InputError(`This lease is over (${describeOutcome(outcome)}). Claim a task again.`);
}

/** Returns the newest base commit in `sha`. */
async function checkPush(
  workspace: Workspace,
  ledger: Ledger,
  { lease }: Lease,
  change: Change,
  { sha, summary = '' }: Completion,
): Promise<string> {
  const { root, checkout, repository } = workspace;
  await repository.fetch(ledger);
  const pushed = await resolveRef(root, sharedRef(checkout, lease.branch));
  if (pushed !== sha) {
    const state = pushed === undefined ? 'has not been pushed' : `is at ${short(pushed)}, not ${short(sha)}`;
    throw new InputError(`${lease.branch} ${state}. Push your work there, then give the SHA of its tip.`);
  }
  const { git: facts, roadmap } = await readBase(workspace, ledger, true);
  const base = (await tryGit(root, ['merge-base', sha, facts.tip])).stdout.trim();
  if (base === '') throw new InputError(`${short(sha)} shares no history with ${facts.base}. Start from base_sha.`);
  const listing = new Set(roadmap.tasks.map(({ file }) => file));
  const task = roadmap.tasks.find(({ id }) => id === change.task);
  // A tracker's task gets no mark, so without a commit of its own there would be nothing to merge.
  const doneAlready = task && mayBeDoneAlready(task, [summary]) && (task.file !== '' || sha !== base);
  if (!doneAlready && (await changedPaths(root, base, sha)).every((path) => listing.has(path)))
    throw new InputError(`${short(sha)} changes nothing outside the roadmap. Commit the work and push again.`);
  return base;
}
