import type { Job, JobResult } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { MINUTE } from '../../model/time.ts';
import { noteJobEnded } from '../agents/note-job-ended.ts';
import { factsOf, listedTask, pullOf } from '../change/state.ts';
import { endJob, isRunning, isWriter, runningJobs } from '../dispatch/jobs.ts';
import { behindForge, decisionOn, type Draft, halt, note } from '../draft.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { finish } from './finish.ts';

/** How long a recorded job may fail to spawn before it is given up. */
const SPAWN_TIMEOUT = 30 * MINUTE;

/** Moves the results of finished jobs into the ledger, and deals with jobs that a dying process left behind. */
export function settleJobs(draft: Draft): void {
  for (const owned of runningJobs(draft.ledger)) {
    const { job, change } = owned;
    const seen = draft.jobs.get(job.id);
    if (seen?.state === 'finished') settleJob(draft, job, change, seen.result);
    else if (seen?.state === 'abandoned') endJob(draft, owned, 'lost');
    else if (seen?.state === 'unstarted') {
      if (halt(draft) || draft.now - job.started_at > SPAWN_TIMEOUT) endJob(draft, owned, 'lost');
      else draft.actions.push({ kind: 'start', task: change?.task, job, again: true });
    } else if (seen?.state === 'unknown') {
      const message = `The state of job ${job.id} cannot be read: ${seen.reason}`;
      draft.items.push({ task: change?.task, message, command: 'orchestrator doctor' });
    }
  }
}

function settleJob(draft: Draft, job: Job, change: Change | undefined, result: JobResult): void {
  const { ledger } = draft;
  const { outcome, contamination, runs } = result;
  job.result = result;
  ledger.allowance = noteJobEnded(ledger, job, draft);
  if (change && (outcome.kind === 'done' || outcome.kind === 'updated')) change.base = outcome.base;
  if (change && contamination !== undefined) {
    ledger.contamination ??= { task: change.task, job: job.id, detail: contamination };
  }
  if (job.work.kind === 'watch') return;
  const agents = runs.map(({ role, alias, model }) => ({ role, alias, model }));
  const kind = `${job.work.kind}-ended`;
  note(draft, { kind, task: change?.task, job: job.id, message: describeOutcome(outcome), agents });
}

/** Finds merges whose reply was lost or that were made by hand, and closes the changes that are over. */
export function settleChanges(draft: Draft): void {
  for (const change of draft.ledger.changes) {
    // A revert is recognised by the title that the task has when it merges.
    change.title = listedTask(draft, change)?.title ?? change.title;
    const pull = pullOf(draft, change);
    if (pull && change.pr === undefined) {
      change.pr = pull.number;
      change.url = pull.url;
    }
    if (pull?.state === 'merged' && !behindForge(draft)) {
      change.merged ??= { head: pull.head, commit: pull.mergeCommit, at: draft.now };
    }
    const over = whyOver(draft, change);
    if (over === undefined) continue;

    const running = change.jobs.filter(isRunning);
    for (const job of running) {
      // An agent whose change was merged under it may be writing something worth keeping.
      if (!isWriter(job) || over === 'cancelled' || over === 'needless') endJob(draft, { job, change }, 'cancelled');
    }
    if (running.length > 0)
      draft.waits.push({ task: change.task, reason: 'running', detail: 'its last job is ending' });
    else {
      const { head, landed } = factsOf(draft, change);
      if (over === 'done' && landed && head !== undefined && head !== change.base)
        change.merged = { head, at: draft.now };
      draft.events.push(finish(draft.ledger, change, draft));
    }
  }
}

function whyOver(draft: Draft, change: Change): 'merged' | 'cancelled' | 'done' | 'needless' | undefined {
  if (change.merged) return 'merged';
  // Without the forge's word, a change that it has merged would be taken for one that was dropped.
  if (!draft.snapshot || behindForge(draft)) return undefined;
  if (decisionOn(draft.ledger, change.task)?.cancelled) return 'cancelled';
  if (change.repairs !== undefined) return draft.base.state === 'green' ? 'needless' : undefined;
  return listedTask(draft, change)?.status === 'done' ? 'done' : undefined;
}
