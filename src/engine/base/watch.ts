import { forgeDigest } from '../../model/digest.ts';
import { endJob, isRunning } from '../dispatch/jobs.ts';
import { startJob } from '../dispatch/start.ts';
import type { Draft } from '../draft.ts';
import { halt } from '../situation.ts';

/** Keeps one small job polling the forge for as long as a task waits for it, so that no tick has to. */
export function watchForge(draft: Draft<'baseJobs' | 'next_job'>, wanted: boolean): void {
  const { ledger, snapshot } = draft;
  const watches = ledger.baseJobs.filter(({ work }) => work.kind === 'watch');
  ledger.baseJobs = ledger.baseJobs.filter((job) => isRunning(job) || !watches.includes(job));
  if (!snapshot?.hosted) return;

  const awaited = !halt(draft) && wanted;
  const job = watches.find(isRunning);
  if (job && !awaited) endJob(draft, { job }, 'cancelled');
  // A watch that failed or died is replaced by a later tick, not by the one that its end woke: that would be a busy loop.
  const broken = watches.some(({ result }) => result?.outcome.kind === 'failed' || result?.outcome.kind === 'lost');
  if (!job && awaited && !broken)
    startJob(draft, { jobs: ledger.baseJobs }, { kind: 'watch', digest: forgeDigest(snapshot) });
}
