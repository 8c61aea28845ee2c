import type { Start } from '../../model/branches.ts';
import type { Job, Layer } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { LedgerView } from '../situation.ts';
import type { World } from '../world.ts';

/** What a change is stacked on. Git says where its start is, and the job that made the start says what is in it. */
export interface Stack {
  /** Its own patch is measured from here. Absent until its first job has made its branch. */
  start?: Start;
  /** The changes in that start, bottom first, as they were then. Some may have merged or been given up since. */
  on: Layer[];
  /** When that job began. */
  since: number;
}

/** Nothing for a change that builds on the base alone, whose own patch starts where it leaves the base. */
export function stackOf({ git }: Pick<World, 'git'>, change: Change): Stack | undefined {
  const { head, start, remote } = git.branches.get(change.branch) ?? {};
  const job = change.jobs.findLast(({ id, work }) =>
    head === undefined ? work.kind === 'implement' : id === start?.job,
  );
  const on = layersOf(job);
  // What a person has pushed cannot be rewritten, so such a branch keeps its last start, which is the bare base.
  const hasLeft = remote !== undefined && job?.result?.outcome.kind === 'updated';
  if (on.length === 0 && (!start || hasLeft)) return undefined;
  return { start, on, since: job?.started_at ?? change.started_at };
}

/** The tasks under a change that have not merged, bottom first. */
export function unmergedUnder({ changes, finished }: LedgerView, { on, since }: Stack): string[] {
  const hasMerged = (task: string): boolean => {
    const line = finished.findLast((one) => one.task === task);
    return line?.end === 'merged' && line.at >= since && !changes.some((open) => open.task === task);
  };
  return on.map(({ task }) => task).filter((task) => !hasMerged(task));
}

export function layersOf(job: Job | undefined): Layer[] {
  return (job && 'on' in job.work && job.work.on) || [];
}
