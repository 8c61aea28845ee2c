import { tmpdir } from 'node:os';
import { SigningError, trySigning } from '../../git/signing.ts';
import { type Unavailable, writes } from '../../model/agent.ts';
import { MACHINE, SIGNER } from '../../model/allowance.ts';
import { messageOf, TaskError } from '../../model/errors.ts';
import type { Outcome } from '../../model/job.ts';
import { oneLine } from '../../model/text/text.ts';
import { diskFault } from '../../os/disk.ts';
import { type JobContext, Stopped } from '../context.ts';

const FULL = 2 ** 20;
/** A tool that has run out of room often removes what it had written. */
const NEARLY_FULL = 2 ** 31;
const NO_ROOM = /ENOSPC|no space left on device/i;

/** Runs a job to its outcome. The disk and the signer are tried before a model is paid for work that could not be kept. */
export async function runWork(context: JobContext): Promise<Outcome> {
  const { root, spec } = context;
  const fault = diskOutcome(context, FULL);
  if (fault) return fault;
  let outcome: Outcome;
  try {
    if (spec.job.work.kind === 'plan-review' || spec.job.agents.some(({ role }) => writes(role)))
      await trySigning(root);
    if (spec.config.siblings.length > 0) await (await import('../checkout/siblings.ts')).linkSiblings(context);
    outcome = await runKind(context);
  } catch (error) {
    outcome = outcomeOfError(context, error);
  }
  if (!mayBeTheDisk(outcome)) return outcome;
  return diskOutcome(context, NO_ROOM.test(JSON.stringify(outcome)) ? NEARLY_FULL : FULL) ?? outcome;
}

/** What a step of the orchestrator's own throws is the machine's fault, unless the step knows it for the task's. */
export function outcomeOfError(context: JobContext, error: unknown): Outcome {
  const { signal, spec } = context;
  const cause: unknown = signal.aborted && !(error instanceof Stopped) ? signal.reason : error;
  if (cause instanceof Stopped) return cause.outcome;
  const detail = oneLine(messageOf(cause), 600);
  if (cause instanceof SigningError) return unavailable(context, { subject: SIGNER, cause: 'login', detail });
  // A watch only asks the forge, and belongs to no task.
  if (cause instanceof TaskError || spec.job.work.kind === 'watch') return { kind: 'failed', reason: detail };
  return unavailable(context, { subject: MACHINE, cause: 'crash', detail });
}

/** The audit takes failing checks for an answer, so any outcome of its own may rest on a full disk. */
function mayBeTheDisk(outcome: Outcome): boolean {
  if ('pass' in outcome) return !outcome.pass;
  return ['failed', 'blocked', 'unavailable', 'audited'].includes(outcome.kind);
}

function diskOutcome(context: JobContext, least: number): Outcome | undefined {
  const { spec, folder } = context;
  if (spec.job.work.kind === 'watch') return undefined;
  const [detail] = [spec.worktrees, folder.artifacts, tmpdir()].flatMap((path) => diskFault(path, least) ?? []);
  return detail === undefined
    ? undefined
    : unavailable(context, { subject: MACHINE, cause: 'crash', detail, disk: true });
}

function unavailable({ runs }: JobContext, what: Unavailable): Outcome {
  return { kind: 'unavailable', unavailable: what, edited: runs.some(({ role }) => writes(role)) };
}

/** Each kind loads only its own code, which keeps a waiting supervisor small. */
async function runKind(context: JobContext): Promise<Outcome> {
  const { work } = context.spec.job;
  switch (work.kind) {
    case 'implement':
      return (await import('./implement.ts')).implement(context, work.on);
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
      if (work.on && work.sha !== undefined)
        return (await import('./restack.ts')).restack(context, { sha: work.sha, tip: work.onto, on: work.on });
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
    case 'prove':
      return (await import('./prove.ts')).prove(context, work.sha);
    case 'accept':
      return (await import('./accept.ts')).accept(context, work.sha);
    case 'plan-review':
      return (await import('./review-plan.ts')).reviewPlan(context, work);
    case 'watch':
      return (await import('./watch.ts')).watch(context, work.digest);
  }
}
