import { SigningError, trySigning } from '../../git/signing.ts';
import { writes } from '../../model/agent.ts';
import { SIGNER } from '../../model/allowance.ts';
import type { Outcome } from '../../model/job.ts';
import type { JobContext } from '../context.ts';

/** A signer that fails costs the task nothing, and is tried before a model is paid for work that could not be committed. */
export async function runWork(context: JobContext): Promise<Outcome> {
  const { root, spec, runs } = context;
  try {
    if (spec.job.agents.some(({ role }) => writes(role))) await trySigning(root);
    return await runKind(context);
  } catch (error) {
    if (!(error instanceof SigningError)) throw error;
    const unavailable = { subject: SIGNER, cause: 'login', detail: error.message } as const;
    return { kind: 'unavailable', unavailable, edited: runs.some(({ role }) => writes(role)) };
  }
}

/** Each kind loads only its own code, which keeps a waiting supervisor small. */
async function runKind(context: JobContext): Promise<Outcome> {
  const { work } = context.spec.job;
  switch (work.kind) {
    case 'implement':
      return (await import('./implement.ts')).implement(context);
    case 'hand-back':
      return (await import('./hand-back.ts')).handBack(context);
    case 'revert':
      return (await import('./revert.ts')).revert(context);
    case 'add-task':
      return (await import('./add-task.ts')).addTask(context);
    case 'verify':
      return (await import('./verify.ts')).verify(context, work.sha);
    case 'audit':
      return (await import('./audit.ts')).audit(context, work.sha);
    case 'review':
      return (await import('./review.ts')).review(context, work.sha);
    case 'hardware':
      return (await import('./hardware.ts')).testOnHardware(context, work);
    case 'update':
      return (await import('./update.ts')).update(context, work);
    case 'candidate':
      return (await import('./candidate.ts')).buildCandidate(context, work);
    case 'fix':
      if (work.failure.request !== undefined) return (await import('./revise.ts')).revise(context, work);
      return work.cause === 'rebase'
        ? (await import('./rebase.ts')).rebase(context, work)
        : (await import('./fix.ts')).fix(context, work);
    case 'check-base':
      return (await import('./check-base.ts')).checkBase(context, work.sha);
    case 'watch':
      return (await import('./watch.ts')).watch(context, work.digest);
  }
}
