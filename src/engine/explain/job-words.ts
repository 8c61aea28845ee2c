import { describeAgent } from '../../model/agent.ts';
import type { GateWork, Job, Layer, Outcome } from '../../model/job.ts';
import { plural, short, someOf } from '../../model/text/text.ts';
import { gateGiving, gateOf } from '../gates/table.ts';

/** What a job is doing. */
export function describeJob({ work, agents }: Job): string {
  const lead = agents.at(-1);
  const by = lead ? ` with ${describeAgent(lead)}` : '';
  switch (work.kind) {
    case 'implement':
      return `implementing${by}${work.on?.length ? `, on top of ${tasksIn(work.on)}` : ''}`;
    case 'hand-back':
      return 'committing what the owner handed back';
    case 'revert':
      return 'undoing the merged commit';
    case 'add-task':
      return 'adding the task to the roadmap';
    case 'update':
      if (work.on) return `moving onto ${work.on.length > 0 ? tasksIn(work.on) : 'the base'}`;
      return work.foreign ? `taking in ${short(work.onto)}, pushed by someone else` : 'updating from the base';
    case 'fix':
      if (work.failure.request !== undefined) return `revising as asked${by}`;
      return `${work.failure.clash && work.cause !== 'rebase' ? 'mending a clash with the base' : FIXING[work.cause]}${by}`;
    case 'candidate':
      return `building its candidate on top of ${someOf(work.ahead)}`;
    case 'check-base':
      return `checking the base at ${short(work.sha)}`;
    case 'prove':
      return `running every finished task's proof at ${short(work.sha)}`;
    case 'accept':
      return `trying ${work.phase === undefined ? 'the whole' : `"${work.phase}"`} at ${short(work.sha)}${by}`;
    case 'plan-review':
      return `reviewing ${plural(work.tasks.length, 'task')} of the plan${by}`;
    case 'watch':
      return 'watching CI';
    default:
      return gateOf(work).describeJob(work.sha) + by + placeInTrain(work);
  }
}

function tasksIn(layers: Layer[]): string {
  return someOf(layers.map(({ task }) => task));
}

function placeInTrain({ candidate, batch }: GateWork): string {
  if (batch) return `, for the batch of ${batch.join(', ')}`;
  return candidate?.ahead.length ? `, on top of ${someOf(candidate.ahead)}` : '';
}

const FIXING = {
  rebase: 'resolving a conflict',
  screen: 'taking out what must not be pushed',
  ci: 'fixing failed checks',
  audit: 'strengthening tests that cannot fail',
  review: 'answering the review',
  hardware: 'fixing the hardware failure',
};

export function describeOutcome(outcome: Outcome): string {
  switch (outcome.kind) {
    case 'done':
      return `committed ${short(outcome.head)}`;
    case 'unchanged':
      return 'the agent found nothing to change';
    case 'blocked':
      return `the agent ${outcome.disputed ? 'disputes the finding' : 'needs a decision'}: ${outcome.reason}`;
    case 'updated':
      return `updated to ${short(outcome.head)}`;
    case 'built':
      return `built the candidate ${short(outcome.commit)}`;
    case 'conflict':
      return `conflict in ${someOf(outcome.files)}`;
    case 'unstackable':
      if (outcome.setup !== undefined) return `on top of the unmerged changes, ${outcome.setup}`;
      return `${outcome.task} conflicts with what would be under it, in ${someOf(outcome.files)}`;
    case 'proved':
      return `${outcome.proofs.filter(({ result }) => result === 'holds').length} of ${outcome.proofs.length} proofs hold`;
    case 'tried': {
      const proved = outcome.findings.filter(({ vetted }) => vetted === 'proved').length;
      if (outcome.signedOff && proved === 0) return 'the tester accepts it';
      return `BLOCK by the tester: ${outcome.reason || 'it has findings'} (${proved} of ${outcome.findings.length} findings proved)`;
    }
    case 'plan-reviewed':
      if (outcome.block !== undefined) return `BLOCK: ${outcome.block}`;
      return `the plan was reviewed, with ${plural(outcome.remarks.length, 'remark')}`;
    case 'watched':
      return 'the watch ended';
    case 'failed':
      return `failed attempt: ${outcome.reason}`;
    case 'unavailable':
      return `${outcome.unavailable.subject.replace(':', ' ')} is unavailable: ${outcome.unavailable.detail}`;
    case 'cancelled':
      return 'the job was cancelled';
    case 'lost':
      return 'the job was lost with its supervisor';
    default:
      return gateGiving(outcome)?.describeOutcome(outcome) ?? outcome.kind;
  }
}
