import type { Work } from '../../model/job.ts';
import type { Rerun, Tested } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';

/** What a change needs next. Whether it can have it now is decided when the step is taken. */
export type Step =
  | { kind: 'start'; work: Work }
  | { kind: 'publish'; sha: string }
  | { kind: 'publish-candidate'; sha: string; branch: string }
  | { kind: 'merge'; sha: string; tested?: Tested; enqueue?: boolean }
  | { kind: 'rerun'; rerun: Rerun; candidate?: boolean }
  | { kind: 'rerun-base'; rerun: Rerun }
  | { kind: 'wait'; delay: Delay };

export function start(work: Work): Step {
  return { kind: 'start', work };
}

export function wait(delay: Delay): Step {
  return { kind: 'wait', delay };
}

export function update(sha: string, onto: string): Step {
  return start({ kind: 'update', sha, onto, foreign: false });
}
