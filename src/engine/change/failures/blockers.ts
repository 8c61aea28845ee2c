import type { Config } from '../../../config/config.ts';
import type { Failure, Job, Outcome } from '../../../model/job.ts';
import type { Change } from '../../../model/ledger.ts';
import type { Delay } from '../../../model/plan.ts';
import type { Remedy } from '../../../model/remedy.ts';
import type { Task } from '../../../model/task.ts';
import { heirDelay } from '../../owner/heirs.ts';
import type { Situation } from '../../situation.ts';
import { otherCloneDelay } from '../other-clone.ts';
import { openQuestion, standingJobs } from '../question.ts';
import { type ChangeState, listedTask } from '../state.ts';
import { mendsClash } from './clash.ts';
import { goingNowhere } from './dead-ends.ts';

const FAILED_ATTEMPTS = 2;

/** The first thing that only the owner can clear from a change's way, if any. */
export function changeBlocker(situation: Situation, { change, task, facts, pull }: ChangeState): Delay | undefined {
  const remedy: Remedy = { verb: 'retry', task: change.task };
  if (change.brief === undefined && listedTask(situation, change)?.status !== 'open') {
    if (change.plan !== situation.config.plan) {
      return {
        reason: 'left-roadmap',
        detail: `it is a task of another plan, ${change.file}`,
        remedy: { verb: 'run', plan: change.plan },
      };
    }
    const detail = 'it is no longer open in the roadmap. Put it back to go on, or give it up';
    return { reason: 'left-roadmap', detail, remedy: { verb: 'cancel', task: change.task } };
  }
  const problem = heirDelay(situation.ledger, change.task) ?? taskBlocker(task, situation.config);
  if (problem) return problem;
  if (facts.foreign) return otherCloneDelay(change.task, change.branch);
  if (facts.rewound) {
    const detail = `${situation.git.base} was rewound to before this change began. A retry starts afresh and keeps the old work`;
    return { reason: 'rewound', detail, remedy };
  }
  if (pull?.elsewhere !== undefined) {
    const detail = `pull request #${pull.number} targets ${pull.elsewhere}, but the base is ${situation.git.base}. Point it there, or close it and retry`;
    return { reason: 'closed', detail, remedy };
  }
  if (pull?.state === 'closed') return { reason: 'closed', detail: `pull request #${pull.number} was closed`, remedy };

  const outcomes = countedOutcomes(change);
  const asked = openQuestion(change);
  if (asked) {
    return {
      reason: 'agent-blocked',
      detail: `the agent asks: ${asked.reason}${unmended(change)}`,
      remedy: { verb: 'answer', task: change.task },
    };
  }
  const failed = outcomes.flatMap((outcome) => (outcome.kind === 'failed' ? [outcome.reason] : []));
  if (failed.length >= FAILED_ATTEMPTS) {
    return {
      reason: 'attempts',
      detail: `two attempts failed, the last because ${failed.at(-1)}${unmended(change)}`,
      remedy,
    };
  }
  const detail = goingNowhere(standingJobs(change));
  return detail === undefined ? undefined : { reason: 'attempts', detail, remedy };
}

/** What keeps a task from running at all, started or not. */
export function taskBlocker(task: Task, config: Config): Delay | undefined {
  const remedy: Remedy = { verb: 'tasks' };
  if (task.problem !== undefined) return { reason: 'roadmap-problem', detail: task.problem, remedy };
  if (task.hardware && !config.hardware) {
    const detail = 'its acceptance is the hardware gate, and there is none. Set hardware.command in the config';
    return { reason: 'roadmap-problem', detail, remedy };
  }
  return undefined;
}

/**
 * Fixer runs since the last `retry`: for the task's own failures, or for clashes with the base. One that was
 * interrupted, or whose harness was unavailable, is not charged.
 */
export function fixRounds(change: Change, { clashes = false } = {}): number {
  const charged = ({ work, result, answer }: Job): boolean =>
    work.kind === 'fix' &&
    // The fixer that gets the answer finishes the same round.
    answer === undefined &&
    mendsClash(work) === clashes &&
    ['done', 'unchanged', 'failed', 'blocked'].includes(result?.outcome.kind ?? '');
  return change.jobs.slice(change.retryFrom).filter(charged).length;
}

/** What failed, with the lines that say why. */
export function describeFailure({ summary, output }: Failure): string {
  return output ? `${summary}: ${output}` : summary;
}

/** The failure that a fixer has given up on is what the owner has to look at. */
function unmended({ jobs }: Change): string {
  const { work, result } = jobs.at(-1) ?? {};
  if (work?.kind !== 'fix') return '';
  return ` (it was to mend: ${describeFailure({ ...work.failure, output: result?.output ?? work.failure.output })})`;
}

/** Setup that fails before any agent has run is the fault of the base or of the machine, and never of the task. */
function countedOutcomes(change: Change): Outcome[] {
  return standingJobs(change).flatMap(({ result }) => (result && !failedInSetup(result.outcome) ? result.outcome : []));
}

export function failedInSetup(outcome: Outcome | undefined): boolean {
  return outcome?.kind === 'failed' && outcome.inSetup === true;
}
