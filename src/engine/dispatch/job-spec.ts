import type { Job } from '../../model/job.ts';
import type { Assignment, JobSpec } from '../../model/job-spec.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import type { Task } from '../../model/task.ts';
import type { World } from '../world.ts';
import { decisionOn } from '../draft.ts';
import { verificationOf } from '../gates/evidence.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { listedTask, taskOf, trackedChanges } from '../change/state.ts';

const SETBACKS_TOLD = 6;

/** What the supervisor of a recorded job is told. */
export function jobSpec(world: World, ledger: Ledger, job: Job): JobSpec {
  const change = ledger.changes.find(({ jobs }) => jobs.some(({ id }) => id === job.id));
  return {
    job,
    config: world.config,
    base: world.git.base,
    worktrees: world.git.worktrees,
    assignment: change && assignment(world, ledger, change, job),
    tracked: job.work.kind === 'watch' ? trackedChanges(ledger) : undefined,
  };
}

export function taskFor({ roadmap, config }: World, change: Change): Task {
  const tasks = new Map(roadmap.tasks.filter(({ id }) => id === change.task).map((task) => [task.id, task]));
  return taskOf(listedTask({ tasks, config }, change), change);
}

export function summariesOf(change: Change): string[] {
  return change.jobs.flatMap(({ result }) =>
    result?.outcome.kind === 'done' && result.outcome.summary ? [result.outcome.summary] : [],
  );
}

function assignment(world: World, ledger: Ledger, change: Change, job: Job): Assignment {
  const setbacks = change.jobs.flatMap(({ work, result }) => {
    if (result?.outcome.kind === 'failed' || result?.outcome.kind === 'blocked')
      return [describeOutcome(result.outcome)];
    return work.kind === 'fix' && result?.outcome.kind === 'done'
      ? [`a fixer has worked on: ${work.failure.summary}`]
      : [];
  });
  return {
    task: taskFor(world, change),
    branch: change.branch,
    worktree: change.worktree,
    repairs: change.repairs,
    notes: decisionOn(ledger, change.task)?.notes ?? [],
    setbacks: setbacks.slice(-SETBACKS_TOLD),
    summaries: summariesOf(change),
    checks: job.work.kind === 'review' ? (verificationOf(change, job.work.sha)?.checks ?? []) : [],
  };
}
