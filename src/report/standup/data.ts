import { format } from 'date-fns/format';
import { spendOn } from '../../engine/agents/spend.ts';
import { fixRounds } from '../../engine/change/failures/blockers.ts';
import { mendsClash } from '../../engine/change/failures/clash.ts';
import { factsOf } from '../../engine/change/state.ts';
import { isRunning } from '../../engine/dispatch/jobs.ts';
import { describeJob, describeOutcome } from '../../engine/explain/job-words.ts';
import { stackInWords, stackViews, withStacksFolded } from '../../engine/explain/stacks.ts';
import { auditOf } from '../../engine/gates/audit.ts';
import { latest } from '../../engine/gates/evidence.ts';
import { lastOwnRun } from '../../engine/gates/hardware.ts';
import { flakyChecks } from '../../engine/gates/reruns.ts';
import type { View } from '../../engine/ports.ts';
import { openProposals } from '../../engine/proposals/collect.ts';
import { describeAgent } from '../../model/agent.ts';
import { describeAnswer, isFinding } from '../../model/audit.ts';
import type { Job } from '../../model/job.ts';
import type { Change, Flake, Ledger } from '../../model/ledger.ts';
import { type ActionItem, publicItem, type TaskState } from '../../model/plan.ts';
import type { Proposal } from '../../model/proposal.ts';
import { oneLine, short, someOf } from '../../model/text/text.ts';
import { forecastLines } from '../forecast-words.ts';
import { resultLines } from '../result.ts';
import { harnessRecords } from './harness-records.ts';
import { linesToReadFirst, type MergeLine, shippedLine } from './shipped.ts';

/** All that the standup's template is given. Text in it is raw. */
export interface StandupData {
  day: string;
  progress: string;
  /** Whether the goal is met, and the proofs hold. */
  result: string[];
  forecast?: { finish: string; cost: string };
  spend: string;
  /** Each harness and model that ran for the day's work, with its roles. */
  agents: string;
  /** By harness: how many of its tasks merged at the first try, and what each cost. */
  records: string;
  actionItems: Listed<ActionItem>;
  readFirst: Listed<MergeLine>;
  shipped: Listed<MergeLine>;
  stacks: Listed<{ task?: string; words: string }>;
  inFlight: Listed<Line>;
  blocked: Listed<Line>;
  hardware: Listed<Line>;
  repairs: Listed<Line>;
  flaky: FlakyCheck[];
  proposals: Listed<Pick<Proposal, 'n' | 'title' | 'task'>>;
}

export interface Listed<Entry> {
  entries: Entry[];
  /** How many are left out, to keep the standup a minute's read. */
  more: number;
  /** The first of their tasks, by id. */
  others: string;
}

interface Line {
  task: string;
  title: string;
  detail: string;
}

const LISTED = 5;

export function dayOf(time: number): string {
  return format(time, 'yyyy-MM-dd');
}

/** `health` are the action items about the ticks themselves. A draft's plan has not been applied. */
export function standupData(view: View, health: ActionItem[], draft = false): StandupData {
  const { world, plan } = view;
  const { ledger } = plan;
  const day = dayOf(world.now);
  const midnight = new Date(world.now).setHours(0, 0, 0, 0);
  const blocked = plan.tasks.filter(({ state }) => state === 'blocked');
  const moving = ledger.changes.filter(({ task }) => !blocked.some(({ id }) => id === task));
  const merges = ledger.finished.filter(({ end, at }) => end === 'merged' && at >= midnight).toReversed();
  return {
    day,
    progress: progress(view),
    result: resultLines(view, midnight),
    forecast: forecastLines(view),
    spend: spendOn(ledger.allowance, day) ?? '',
    agents: agentsSince(ledger, midnight),
    records: harnessRecords(ledger.finished),
    actionItems: listed(
      [...health, ...withStacksFolded(view)].map((item) => ({
        ...publicItem(item),
        message: oneLine(item.message, 400),
      })),
      8,
    ),
    readFirst: listed(linesToReadFirst(merges), 8),
    shipped: listed(merges.map(shippedLine), 12),
    stacks: listed(stackViews(view).map((stack) => ({ task: stack.changes[0]?.task, words: stackInWords(stack) }))),
    inFlight: listed(
      moving.map((change) => line(change, labelled(view, change.task, doing(view, change, draft)))),
      8,
    ),
    blocked: listed(
      blocked.map(({ id, title, detail = '' }) => line({ task: id, title }, labelled(view, id, oneLine(detail, 100)))),
    ),
    hardware: listed(ledger.changes.flatMap((change) => hardware(view, change))),
    repairs: listed(ledger.changes.flatMap((change) => repair(view, change))),
    proposals: listed(
      openProposals(ledger)
        .toReversed()
        .map(({ n, title, task }) => ({ n, title, task })),
    ),
    flaky: worstFlakes(flakyChecks(ledger, world.now)),
  };
}

/** `3 of 7 tasks done; 2 active, 1 blocked`, as things stand once the plan has been applied. */
export function progress({ plan }: View): string {
  const open = new Set(plan.ledger.changes.map(({ task }) => task));
  const counts = new Map<TaskState, number>();
  for (const { id, state } of plan.tasks) {
    const now = state === 'ready' && open.has(id) ? 'active' : state;
    counts.set(now, (counts.get(now) ?? 0) + 1);
  }
  const others = (['active', 'ready', 'waiting', 'blocked', 'skipped'] as const).filter((state) => counts.has(state));
  const rest = others.map((state) => `${counts.get(state)} ${state}`).join(', ');
  return `${counts.get('done') ?? 0} of ${plan.tasks.length} tasks done${rest && `; ${rest}`}`;
}

function agentsSince({ changes, finished }: Ledger, since: number): string {
  const results = changes.flatMap(({ jobs }) =>
    jobs.flatMap(({ result }) => (result && result.ended_at >= since ? [result] : [])),
  );
  const roles = new Map<string, Set<string>>();
  const denials = new Map<string, string[]>();
  for (const run of [...finished.filter(({ at }) => at >= since), ...results].flatMap(({ runs }) => runs)) {
    roles.set(describeAgent(run), (roles.get(describeAgent(run)) ?? new Set<string>()).add(run.role));
    if (run.denied) denials.set(describeAgent(run), [...(denials.get(describeAgent(run)) ?? []), ...run.denied]);
  }
  const denied = (agent: string): string =>
    denials.has(agent) ? `, denied ${someOf([...new Set(denials.get(agent))])}` : '';
  return [...roles].map(([agent, played]) => `${agent} as ${[...played].join(', ')}${denied(agent)}`).join('; ');
}

function doing({ world, plan }: View, change: Change, draft: boolean): string {
  const unstarted = ({ id }: Job): boolean =>
    draft && plan.actions.some((action) => action.kind === 'start' && action.job.id === id);
  const running = change.jobs
    .filter(isRunning)
    .map(
      (job) =>
        `${describeJob(job)}, ${unstarted(job) ? 'from the next tick' : `since ${format(job.started_at, 'HH:mm')}`}`,
    );
  const waiting = plan.waits.find(({ task, reason }) => task === change.task && reason !== 'running')?.detail;
  const head = world.git.branches.get(change.branch)?.head;
  const findings = (head === undefined ? [] : auditOf(change, head)).filter(isFinding).map(describeAnswer);
  const unsaid = findings.filter((finding) => !waiting?.includes(finding));
  return (
    [change.pr !== undefined && `#${change.pr}`, ...running, waiting, ...unsaid].filter(Boolean).join('; ') ||
    'its next step follows'
  );
}

/** A hold is a task's reason only once nothing else is in its way. */
function labelled({ plan }: View, task: string, detail: string): string {
  const unsaid = plan.waits.find((wait) => wait.task === task)?.reason !== 'held';
  return unsaid && plan.tasks.find(({ id }) => id === task)?.held ? `held; ${detail}` : detail;
}

function hardware({ plan }: View, change: Change): Line[] {
  const running = change.jobs.find((job) => isRunning(job) && job.work.kind === 'hardware');
  const waiting = plan.waits.find(({ task, reason }) => task === change.task && reason === 'hardware')?.detail;
  const run = lastOwnRun(change);
  const result =
    run &&
    'sha' in run.job.work &&
    `at ${short(run.job.work.sha ?? '')}, ${describeOutcome(run)}; artifacts in ${run.artifacts}`;
  const detail = [running && describeJob(running), waiting, result].filter(Boolean).join('; ');
  return detail === '' ? [] : [line(change, detail)];
}

function repair({ world, plan }: View, change: Change): Line[] {
  if (change.repairs !== undefined) return [line(change, `${world.git.base} was red at ${short(change.repairs)}`)];
  const { work } = change.jobs.findLast((job) => job.work.kind === 'fix') ?? {};
  const isReady = plan.queue.includes(change.task) && change.ready === factsOf(world, change).head;
  const review = latest(change, 'reviewed');
  const block = review && !review.signedOff ? describeOutcome(review) : undefined;
  const mending = work?.kind === 'fix' && !isReady ? work.failure.summary : undefined;
  if (block === undefined && mending === undefined) return [];
  const clashes = work !== undefined && mendsClash(work);
  const limit = world.config.limits[clashes ? 'clash_rounds' : 'fix_rounds'];
  const rounds = `${fixRounds(change, { clashes })} of ${limit} ${clashes ? 'clash' : 'fix'} rounds used`;
  return [line(change, [...new Set([mending, block, rounds])].filter(Boolean).join('; '))];
}

function line({ task, title }: Pick<Change, 'task' | 'title'>, detail: string): Line {
  return { task, title: oneLine(title, 70), detail };
}

function listed<Entry extends { task?: string }>(all: Entry[], most = LISTED): Listed<Entry> {
  const rest = all.slice(most);
  const others = oneLine(rest.flatMap(({ task }) => task ?? []).join(', '), 100);
  return { entries: all.slice(0, most), more: rest.length, others };
}

export interface FlakyCheck {
  check: string;
  detail: string;
}

const FLAKES_LISTED = 3;

function worstFlakes(byCheck: Map<string, Flake[]>): FlakyCheck[] {
  return [...byCheck]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, FLAKES_LISTED)
    .map(([check, times]) => {
      const output = times.at(-1)?.output;
      const detail = `failed and then passed on the same commit ${times.length} times in 7 days`;
      return { check: oneLine(check, 100), detail: output ? `${detail}, last with: ${oneLine(output, 200)}` : detail };
    });
}
