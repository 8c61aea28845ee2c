import { forgeDigest } from '../../model/digest.ts';
import { type Draft, halt } from '../draft.ts';
import { endJob, isRunning, startJob } from '../dispatch/jobs.ts';

/** Keeps one small job polling the forge for as long as a task waits for it, so that no tick has to. */
export function tendWatch(draft: Draft): void {
  const { ledger, snapshot } = draft;
  const watches = ledger.baseJobs.filter(({ work }) => work.kind === 'watch');
  ledger.baseJobs = ledger.baseJobs.filter((job) => isRunning(job) || !watches.includes(job));
  if (!snapshot?.hosted) return;

  const awaited = !halt(draft) && draft.waits.some(({ reason, command }) => reason === 'ci' && command === undefined);
  const job = watches.find(isRunning);
  if (job && !awaited) endJob(draft, { job }, 'cancelled');
  // A watch that failed is replaced by a later tick, not by the one that its end woke: that would be a busy loop.
  const broken = watches.some(({ result }) => result?.outcome.kind === 'failed');
  if (!job && awaited && !broken) startJob(draft, undefined, { kind: 'watch', digest: forgeDigest(snapshot) });
}
