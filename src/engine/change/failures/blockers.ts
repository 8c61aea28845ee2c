import type { Config } from '../../../config/config.ts';
import { digest } from '../../../model/digest.ts';
import { type Failure, isSpeculative, type Job, type Outcome, type Work } from '../../../model/job.ts';
import type { Change } from '../../../model/ledger.ts';
import type { Delay } from '../../../model/plan.ts';
import type { Remedy } from '../../../model/remedy.ts';
import type { Task } from '../../../model/task.ts';
import { escalators, wasEscalation } from '../../agents/escalation.ts';
import { type Evidence, latest } from '../../gates/evidence.ts';
import { renamedTaskDelay } from '../../owner/renamed-tasks.ts';
import { lastAskedAt } from '../../people/requests.ts';
import type { Situation } from '../../situation.ts';
import { otherCloneDelay } from '../foreign-pulls.ts';
import { type ChangeState, listedTask } from '../state.ts';
import { mendsClash } from './clash.ts';
import { KEEPS_DYING, LOST_IN_A_ROW, lostInARow } from './lost-jobs.ts';

export const FAILED_ATTEMPTS = 2;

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
  const problem = renamedTaskDelay(situation.ledger, change.task) ?? taskBlocker(task, situation.config);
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

  const asked = openQuestion(change);
  if (asked) {
    return {
      reason: 'agent-blocked',
      detail: `the agent asks: ${asked.reason}${unmended(change)}`,
      remedy: { verb: 'answer', task: change.task },
    };
  }
  const spent = spentAttempts(change);
  const escalates =
    spent && ['implement', 'fix'].includes(spent.job.work.kind) && escalators(change, situation.config).length > 0;
  if (spent && !escalates) {
    const count = spent.count === FAILED_ATTEMPTS ? 'two' : spent.count;
    const detail = `${count} attempts failed, the last because ${spent.reason}${unmended(change)}`;
    return { reason: 'attempts', detail, remedy };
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
    work.failure.request === undefined &&
    !work.failure.held &&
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

/** The last failed attempt, once all attempts are used. After an escalation, only a failure since then blocks the change. */
function spentAttempts(change: Change): (Evidence<'failed'> & { count: number }) | undefined {
  // Setup that fails before any agent has run is the fault of the base or of the machine, and never of the task.
  const jobs = standingJobs(change).filter(({ result }) => !failedInSetup(result?.outcome));
  const count = jobs.filter(({ result }) => result?.outcome.kind === 'failed').length;
  const last = latest({ jobs: jobs.slice(Math.max(0, jobs.findLastIndex(wasEscalation))) }, 'failed');
  return last && count >= FAILED_ATTEMPTS ? { ...last, count } : undefined;
}

/** Whether this work is past the change's attempts or rounds, and so is for `roles.escalation`. */
export function isEscalation(work: Work, change: Change, { limits }: Config): boolean {
  if (work.kind !== 'implement' && work.kind !== 'fix') return false;
  if (spentAttempts(change)) return true;
  return work.kind === 'fix' && mayEscalate(work) && fixRounds(change) >= limits.fix_rounds;
}

/** What the audit or the screen finds blocks nothing for want of a round, and no model stops the base from moving. */
export function mayEscalate({ cause, failure }: Pick<Extract<Work, { kind: 'fix' }>, 'cause' | 'failure'>): boolean {
  return cause !== 'audit' && cause !== 'screen' && !failure.clash && failure.request === undefined;
}

export function failedInSetup(outcome: Outcome | undefined): boolean {
  return outcome?.kind === 'failed' && outcome.inSetup === true;
}

/**
 * The jobs whose questions and failures still stand. A `retry`, a `hand-back` and a person's request each deal with those before,
 * and what befalls a candidate may be another change's doing.
 */
function standingJobs(change: Change): Job[] {
  const { jobs, retryFrom, handedBack = 0 } = change;
  const since = jobs.slice(Math.max(retryFrom, handedBack, lastAskedAt(change)));
  return since.filter((job) => !isSpeculative(job.work) && !isMootFix(change, job));
}

/** A fixer for a bot's leads, or for a BLOCK that has been overruled since. */
function isMootFix({ jobs }: Change, { work, result }: Job): boolean {
  if (work.kind !== 'fix') return false;
  if (work.failure.request === 'leads') return result?.outcome.kind === 'failed';
  return jobs.some(({ id, overruled }) => id === work.failure.job && overruled !== undefined);
}

/** What an agent has asked, and the owner has yet to answer. */
export function openQuestion(change: Change): Evidence<'blocked'> | undefined {
  return latest({ jobs: standingJobs(change).filter(({ answer }) => answer === undefined) }, 'blocked');
}

const SAME_JOB_TIMES = 25;

/**
 * Why to start no more jobs like these, which cost neither an attempt nor a round. The last rung catches any way of
 * going round in circles that has no limit of its own. Only `unavailable` is left out: its cool-down tells the owner.
 */
export function goingNowhere(jobs: Job[]): string | undefined {
  const ended = jobs.flatMap((job) =>
    job.result && job.result.outcome.kind !== 'unavailable' ? [{ job, outcome: job.result.outcome }] : [],
  );
  if (lostInARow(jobs) >= LOST_IN_A_ROW) return KEEPS_DYING;
  const last = ended.at(-1);
  if (!last || ended.length < SAME_JOB_TIMES) return undefined;
  const work = digest(last.job.work);
  if (ended.filter(({ job }) => digest(job.work) === work).length < SAME_JOB_TIMES) return undefined;
  return `the same ${last.job.work.kind} job has run ${SAME_JOB_TIMES} times and led nowhere. The last, ${last.job.id}, ended as "${last.outcome.kind}"`;
}
