import type { Change } from '../../model/ledger.ts';
import { commandLine } from '../../model/remedy.ts';
import { latest } from '../gates/evidence.ts';
import { start, type Step, wait } from './step.ts';

/** The work that the owner has asked for and that takes no agent, if any is due. */
export function stepWithoutAgent(change: Change): Step | undefined {
  const kind = (change.reverts && 'revert') ?? (change.adds && 'add-task');
  // What could not be done by code alone is left to an implementer.
  const tried = (['done', 'conflict', 'unchanged'] as const).some((outcome) => latest(change, outcome));
  return handBackStep(change) ?? (kind && !tried ? start({ kind }) : undefined);
}

export function handBackStep({ task, jobs, handedBack, retryFrom }: Change): Step | undefined {
  if (handedBack === undefined) return undefined;
  const tries = { jobs: jobs.slice(handedBack).filter(({ work }) => work.kind === 'hand-back') };
  if (latest(tries, 'done')) return undefined;
  const failed = latest(tries, 'failed');
  if (!failed) return start({ kind: 'hand-back' });
  // No agent is let loose on the owner's work without their word.
  if (jobs.indexOf(failed.job) < retryFrom) return undefined;
  const detail = `what you handed back could not be used: ${failed.reason}. Mend that, or let an agent go on with ${commandLine({ verb: 'retry', task })}`;
  return wait({ reason: 'attempts', detail, remedy: { verb: 'hand-back', task } });
}

/** The owner's own part in a change, for its evidence. */
export function ownersPart({ jobs, reverts }: Change): string[] {
  const byHand = latest({ jobs }, 'done', (work) => work.kind === 'hand-back');
  return [
    ...(reverts ? [`reverts ${reverts.commit}${reverts.reason === undefined ? '' : `: ${reverts.reason}`}`] : []),
    ...(byHand ? ['finished by hand, by the owner'] : []),
  ];
}
