import type { Config } from '../../config/config.ts';
import type { AuditAnswer } from '../../model/audit.ts';
import type { TrackedChange } from '../../model/forge.ts';
import { type CheckResult, isGateWork, type Job, type Layer } from '../../model/job.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import { formatMessage } from '../../model/message/parts.ts';
import type { Task } from '../../model/task.ts';
import { type SpentSoFar, spentSoFar } from '../agents/budget.ts';
import { changesNothing, mayBeEmpty } from '../change/no-change.ts';
import { type WorkSoFar, workSoFar } from '../change/split.ts';
import { factsOf, listedTask, trackedChanges, unlistedTask } from '../change/state.ts';
import { landingMessage } from '../change/message.ts';
import { type DoneBrief, doneBrief } from '../done/briefs.ts';
import { withFixes } from '../done/fixes.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { auditOf, fixesOf, type FixSpan } from '../gates/audit.ts';
import { sameChange } from '../gates/evidence.ts';
import { failedCheck, runsLike } from '../gates/reruns.ts';
import { flakesOf, verificationOf } from '../gates/verify.ts';
import { type PlanReading, planReading } from '../plan-review/parts.ts';
import { decisionOn } from '../situation.ts';
import type { World } from '../world.ts';
import { type Briefing, briefing, summariesOf } from './briefing.ts';

/** All that a supervisor is told: the job folder's spec.json. */
export interface JobSpec {
  job: Job;
  config: Config;
  /** The base branch's name. */
  base: string;
  /** The folder that worktrees, clean rooms and scratch checkouts go in. */
  worktrees: string;
  /** The task at the front of the merge queue. */
  front?: string;
  /** Some commit of the base has passed the checks as they are configured now. */
  baseHasPassed?: boolean;
  /** For the base and its repair: what checks that test only what differs are to compare with. */
  lastGreen?: string;
  /** For a job that has agents. */
  spent?: SpentSoFar;
  /** The forge has CI and pull requests of its own. */
  hosted?: boolean;
  /** The same checks have failed on this commit before. */
  rerun?: boolean;
  /** Absent for a job on the base. */
  assignment?: Assignment;
  done?: DoneBrief;
  /** For the review of the plan. */
  reading?: PlanReading;
  /** What a watch asks the forge about. */
  tracked?: TrackedChange[];
  pageSize?: number;
}

export interface Assignment {
  task: Task;
  branch: string;
  /** An adopted pull request's own. */
  remoteBranch?: string;
  worktree: string;
  /** The red base commit that it repairs. */
  repairs?: string;
  reverts?: Change['reverts'];
  adds?: Change['adds'];
  /** The work of the task that it was split from. */
  inherits?: WorkSoFar;
  /** For a job that makes a new start: the base's real tip, and the tasks whose changes go on it. */
  beneath?: { tip: string; tasks: Task[] };
  /** Where the remote has a stacked change's branch, which only a person can have pushed. */
  pushedByHand?: string;
  /** Its branch has yet to be made. */
  unborn?: boolean;
  /** Its head and the base's tip, if the one has the other in it. */
  upToDate?: { head?: string; tip: string };
  /** From the owner. */
  notes: string[];
  /** Why earlier attempts and rounds did not hold, oldest first. */
  setbacks: string[];
  /** What its authors said that they did. */
  summaries: string[];
  /** The message that the change would land with now, before its evidence is added. */
  message?: string;
  /** The results for the head under review or audit. */
  checks: CheckResult[];
  /** What the audit says of the head under review. */
  audited?: AuditAnswer[];
  /** The checks that failed on the head under review, and passed when they were run again. */
  flaked?: CheckResult[];
  /** For a gate's job: what fixers have done. */
  fixes?: FixSpan[];
  /** For the audit's job: the base commits that are known to pass. */
  greenBases?: string[];
  briefing: Briefing;
  /** The heads that outside harnesses have pushed. Their branches on the remote are gone. */
  leased?: string[];
  /** Verify is to accept a head that changes nothing beyond the roadmap. */
  mayBeEmpty?: boolean;
  /** The head that a reviewer or a fixer is given changes nothing beyond the roadmap. */
  unchanged?: boolean;
}

const SETBACKS_TOLD = 6;

/** What the supervisor of a recorded job is told. */
export function jobSpec(world: World, ledger: Ledger, job: Job): JobSpec {
  const change = ledger.changes.find(({ jobs }) => jobs.some(({ id }) => id === job.id));
  const parent = 'candidate' in job.work && job.work.candidate ? job.work.candidate.parent : job.start;
  return {
    // To a candidate, the changes ahead of it are the base, and to a stacked change those under it.
    job: parent === undefined ? job : { ...job, base: parent },
    config: world.config,
    base: world.git.base,
    worktrees: world.git.worktrees,
    front: ledger.front?.task,
    baseHasPassed: ledger.base.last_green !== undefined,
    lastGreen: job.work.kind === 'check-base' || change?.repairs !== undefined ? lastGreen(world, ledger) : undefined,
    spent: job.agents.length > 0 ? spentSoFar(ledger, change, world) : undefined,
    hosted: 'unknown' in world.forge || world.forge.hosted,
    rerun: runsLike(job, change?.jobs ?? ledger.baseJobs).some(({ result }) => failedCheck(result?.outcome)),
    assignment: change && assignment(world, ledger, change, job),
    done: doneBrief(world, ledger, job, change),
    reading: job.work.kind === 'plan-review' ? planReading(world, ledger, job.work) : undefined,
    tracked: job.work.kind === 'watch' ? trackedChanges(ledger) : undefined,
    pageSize: ledger.forge_page?.size,
  };
}

function lastGreen({ git }: World, { base }: Ledger): string | undefined {
  const commit = base.last_green ?? base.first;
  return commit === git.tip ? undefined : commit;
}

export function taskFor({ roadmap, config }: World, change: Change): Task {
  const tasks = new Map(roadmap.tasks.filter(({ id }) => id === change.task).map((task) => [task.id, task]));
  const listed = listedTask({ tasks, config }, change);
  if (listed) return listed;
  const { goal, groundRules = '' } = roadmap.tasks.find(({ file }) => file !== '') ?? {};
  return { ...unlistedTask(change), goal, groundRules };
}

function tasksIn({ roadmap }: World, layers: Layer[]): Task[] {
  return roadmap.tasks.filter(({ id }) => layers.some(({ task }) => task === id));
}

function assignment(world: World, ledger: Ledger, change: Change, job: Job): Assignment {
  const setbacks = change.jobs.flatMap(({ work, result }) => {
    if (result?.outcome.kind === 'failed') return [describeOutcome(result.outcome)];
    if (result?.outcome.kind === 'blocked')
      return [`the owner was asked, and let the work go on: ${result.outcome.reason}`];
    return work.kind === 'fix' && result?.outcome.kind === 'done'
      ? [`a fixer has worked on: ${work.failure.summary}`]
      : [];
  });
  // The plan that starts a fix's first job may be the one that raised it.
  const task = taskFor({ ...world, roadmap: withFixes(world.roadmap, ledger) }, change);
  const builtFrom = 'candidate' in job.work ? job.work.candidate?.head : undefined;
  const sha = builtFrom ?? ('sha' in job.work ? job.work.sha : undefined);
  const { head, remote, containsTip } = factsOf(world, change);
  return {
    task,
    branch: change.branch,
    remoteBranch: change.adopted?.branch,
    worktree: change.worktree,
    repairs: change.repairs,
    reverts: change.reverts,
    adds: change.adds,
    inherits: task.splitFrom === undefined ? undefined : workSoFar(ledger, task.splitFrom),
    beneath: 'on' in job.work && job.work.on ? { tip: job.base, tasks: tasksIn(world, job.work.on) } : undefined,
    pushedByHand: job.start && remote,
    unborn: head === undefined,
    upToDate: containsTip ? { head, tip: world.git.tip } : undefined,
    notes: decisionOn(ledger, change.task)?.notes ?? [],
    setbacks: setbacks.slice(-SETBACKS_TOLD),
    summaries: summariesOf(change),
    message: formatMessage(landingMessage(change, task, world.config.commit)),
    checks:
      job.work.kind === 'review' || job.work.kind === 'audit'
        ? (verificationOf(change, job.work.sha)?.checks ?? [])
        : [],
    audited: job.work.kind === 'review' ? auditOf(change, job.work.sha) : undefined,
    flaked:
      job.work.kind === 'review'
        ? [...flakesOf(change, job.work.sha), ...ciFlakesOf(ledger, change, job.work.sha)]
        : undefined,
    fixes: isGateWork(job.work) ? fixesOf(change, sha ?? job.work.sha) : undefined,
    greenBases: job.work.kind === 'audit' ? ledger.base.green : undefined,
    briefing: briefing(ledger, change, task),
    leased: change.jobs.flatMap(({ lease, result }) =>
      lease && result?.outcome.kind === 'done' ? result.outcome.head : [],
    ),
    mayBeEmpty: sha !== undefined && mayBeEmpty(change, task, sha),
    unchanged: sha !== undefined && changesNothing(change, sha),
  };
}

/** The forge's checks that failed on this change and passed their rerun, or are being rerun: a second failure voids the review. */
function ciFlakesOf({ flakes = [] }: Ledger, change: Change, head: string): CheckResult[] {
  const heads = sameChange(change, head);
  // A tick fetches no log, so only the local checks' flakes have an output.
  const passed = flakes.filter(
    ({ task, sha, output }) => task === change.task && heads.includes(sha) && output === undefined,
  );
  const running = change.rerun?.sha === head ? (change.rerun.checks ?? []) : [];
  return [...new Set([...passed.map(({ check }) => check), ...running])].map((check) => ({
    source: 'check',
    command: `${check} (in the forge's CI)`,
    pass: false,
    ms: 0,
  }));
}
