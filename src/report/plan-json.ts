import { runningJobs } from '../engine/dispatch/jobs.ts';
import { type StackView, stackViews } from '../engine/explain/stacks.ts';
import { type Forecast, forecast } from '../engine/forecast/forecast.ts';
import { sameTree } from '../engine/gates/evidence.ts';
import { lastOwnRun } from '../engine/gates/hardware.ts';
import type { View } from '../engine/ports.ts';
import type { FixKind, JobKind } from '../model/job.ts';
import {
  type Action,
  type ActionItem,
  type BaseHealth,
  type CarView,
  publicItem,
  type TaskView,
  type WaitReason,
} from '../model/plan.ts';

/** The `plan` of `tick --json`. Its keys are a public contract. */
export interface PlanJson {
  dispatch: string[];
  fixers: Array<{ task: string; pr: number | null; kind: FixKind }>;
  reviews: number[];
  hw_dispatch: number | null;
  merges: number[];
  hw_failed: number[];
  actions: Array<{ kind: string; task?: string; sha?: string }>;
  waits: Array<{ task: string; reason: WaitReason; detail: string }>;
}

/** `status --json`. Its keys are a public contract. */
export interface StatusJson {
  mode: string;
  base: BaseHealth & { branch: string; sha: string };
  tasks: TaskView[];
  jobs: Array<{
    task: string | null;
    kind: JobKind;
    pid: number | null;
    id: string;
    started_at: string;
    harness?: string;
    /** For a job that is not on this machine: its runner, and its host or why it is still queued. */
    runner?: string;
    host?: string;
    queued?: string;
  }>;
  queue: string[];
  train: CarView[];
  stacks: StackView[];
  action_items: ActionItem[];
  /** The times are null when no task is left, or too few have merged to tell. */
  forecast: Record<'earliest' | 'likely' | 'latest', string | null> &
    Pick<Forecast, 'left' | 'blocked' | 'halted' | 'approvals'>;
  spend: Forecast['spend'];
}

/** It holds no time and no job id, so a dry run and the real tick give the same value. */
export function planJson({ world, plan }: View): PlanJson {
  const numbers = new Map([...world.ledger.changes, ...plan.ledger.changes].map(({ task, pr }) => [task, pr]));
  const prs = (entries: Array<{ task?: string }>): number[] =>
    entries.flatMap(({ task = '' }) => numbers.get(task) ?? []);
  const started = plan.actions.flatMap((action) =>
    action.kind === 'start' ? [{ task: action.task ?? '', work: action.job.work }] : [],
  );
  const ofKind = (kind: JobKind): typeof started => started.filter(({ work }) => work.kind === kind);
  return {
    dispatch: ofKind('implement').map(({ task }) => task),
    fixers: started.flatMap(({ task, work }) =>
      work.kind === 'fix' ? [{ task, pr: numbers.get(task) ?? null, kind: work.cause }] : [],
    ),
    reviews: prs(ofKind('review')),
    hw_dispatch: prs(ofKind('hardware'))[0] ?? null,
    merges: prs(plan.actions.filter(({ kind }) => kind === 'merge')),
    hw_failed: prs(
      plan.ledger.changes.filter((change) => {
        const run = lastOwnRun(change);
        const { head, remote } = world.git.branches.get(change.branch) ?? {};
        return (
          run?.pass === false &&
          'key' in run.job.work &&
          sameTree(change, run.job.work.sha).some((sha) => sha === head || sha === remote)
        );
      }),
    ),
    actions: plan.actions.map(actionJson),
    waits: plan.waits.map(({ task, reason, detail }) => ({ task, reason, detail })),
  };
}

export function statusJson(view: View): StatusJson {
  const { world, plan } = view;
  const { finish, spend, ...counts } = forecast(view);
  const time = (at?: number): string | null => (at === undefined ? null : new Date(at).toISOString());
  return {
    mode: plan.ledger.mode,
    base: { branch: world.git.base, sha: world.git.tip, ...plan.base },
    tasks: plan.tasks,
    jobs: jobsJson(view),
    queue: plan.queue,
    train: plan.train,
    stacks: stackViews(view),
    action_items: plan.actionItems.map(publicItem),
    forecast: { earliest: time(finish?.low), likely: time(finish?.likely), latest: time(finish?.high), ...counts },
    spend,
  };
}

export function jobsJson({ world, plan }: View): StatusJson['jobs'] {
  // Jobs that the plan would start are in its ledger too, but are not running.
  return runningJobs(plan.ledger).flatMap(({ job, change }) => {
    const seen = world.jobs.get(job.id);
    if (seen?.state !== 'running' && seen?.state !== 'queued') return [];
    const { id, work, started_at, agents } = job;
    const started = new Date(started_at).toISOString();
    return [
      {
        task: work.kind === 'plan-review' ? work.kind : (change?.task ?? null),
        kind: work.kind,
        id,
        started_at: started,
        harness: agents.at(-1)?.alias,
        runner: job.runner,
        ...(seen.state === 'queued' ? { pid: null, queued: seen.reason } : { pid: seen.pid ?? null, host: seen.host }),
      },
    ];
  });
}

function actionJson(action: Action): PlanJson['actions'][number] {
  const { kind, task } = action;
  if (kind === 'end-job') return { kind, task };
  if (kind !== 'start') return { kind, task, sha: 'sha' in action ? action.sha : undefined };
  const { work } = action.job;
  return { kind: work.kind === 'implement' ? 'dispatch' : work.kind, task, sha: 'sha' in work ? work.sha : undefined };
}
