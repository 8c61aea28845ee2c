import { newDraft } from '../engine/draft.ts';
import { orderedByReview } from '../engine/plan-review/order.ts';
import {
  doubtsAbout,
  ordersOf,
  standingBlocks,
  standingMissing,
  unstartedTasks,
} from '../engine/plan-review/standing.ts';
import type { World } from '../engine/world.ts';
import { shellWord } from '../model/command.ts';
import { PLAN_REVIEW, type Remark } from '../model/plan-review.ts';
import { commandLine } from '../model/remedy.ts';

interface AboutTask {
  task: string;
  title: string;
  text: string;
  command?: string;
}

/** What `check-plan --json` prints: all that stands after its review, whichever review said it. */
export interface PlanReport {
  questions: AboutTask[];
  not_work: AboutTask[];
  after: Array<{ task: string; after: string }>;
  missing: Array<{ file: string; line?: number; text: string }>;
  too_big: AboutTask[];
  no_proof: AboutTask[];
  held: Array<{ file: string; text: string; command: string }>;
}

/** `remarks` are this review's own, since advice is not stored. */
export function planReport(world: World, remarks: Remark[]): PlanReport {
  const situation = newDraft(world);
  const open = unstartedTasks(situation).map(({ id }) => id);
  const ordered = orderedByReview(situation).tasks;
  const said = [
    ...open.flatMap((task) => doubtsAbout(situation, task)),
    ...remarks.flatMap((it) => ((it.kind === 'too-big' || it.kind === 'no-proof') && open.includes(it.task) ? it : [])),
  ];
  const about = (kind: Remark['kind'], commandOn?: (task: string) => string): AboutTask[] =>
    said
      .filter((remark) => remark.kind === kind)
      .map(({ task, text }) => ({ task, title: ordered.get(task)?.title ?? '', text, command: commandOn?.(task) }));
  return {
    questions: about('question', (task) => commandLine({ verb: 'answer', task })),
    not_work: about('not-work', (task) => commandLine({ verb: 'release', task })),
    after: open
      .flatMap((task) => ordersOf(situation, task))
      .filter(({ task, on }) => ordered.get(task)?.dependsOn.includes(on))
      .map(({ task, on }) => ({ task, after: on })),
    missing: standingMissing(situation).map(({ file, line, text }) => ({ file, line: line || undefined, text })),
    too_big: about('too-big', (task) => `orchestrator draft --split ${shellWord(task)}`),
    no_proof: about('no-proof'),
    held: standingBlocks(situation).map(({ file, reason }) => ({
      file,
      text: reason,
      command: commandLine({ verb: 'release', task: PLAN_REVIEW }),
    })),
  };
}
