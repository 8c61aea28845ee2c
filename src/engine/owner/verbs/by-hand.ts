import { commandLine } from '../../../model/remedy.ts';
import { plural } from '../../../model/text/text.ts';
import { openChange } from '../../change/open.ts';
import { factsOf } from '../../change/state.ts';
import { isRunning, isWriter } from '../../dispatch/jobs.ts';
import { stackOf } from '../../stack/stack.ts';
import type { Rule } from '../command.ts';
import { whileCancelled } from './holds.ts';

export const take: Rule<'take'> = {
  refusal(situation, standing) {
    const { task, change } = standing;
    const open = change !== undefined || situation.tasks.get(task)?.status === 'open';
    return whileCancelled(situation, standing) ?? (open ? undefined : `${task} is not open in the roadmap.`);
  },
  needless: (_situation, { task, decision }) =>
    decision.taken && !decision.stopped
      ? `it is already yours. When it is ready: ${commandLine({ verb: 'hand-back', task })}`
      : undefined,
  run(draft, { task, change: started, decision }) {
    const change = started ?? openChange(draft, { task, title: draft.tasks.get(task)?.title ?? task });
    const ending = change.jobs.filter(isRunning);
    const ended = ending.length > 0 ? `, and ${plural(ending.length, 'job')} ended` : '';
    const stop = decision.stopped ? ', in place of the stop' : '';
    const stacked = stackOf(draft, change)?.start?.commit;
    Object.assign(decision, { taken: true, stopped: undefined });
    return {
      message: `it is yours${stop}${ended}. Edit in its folder, commit or not, and then: ${commandLine({ verb: 'hand-back', task })}`,
      ending,
      folder: {
        branch: change.branch,
        worktree: change.worktree,
        start: factsOf(draft, change).remote ?? change.base,
        base: { name: draft.git.base, tip: stacked ?? draft.git.tip, ...(stacked && { pinned: true }) },
      },
    };
  },
};

/** It needs no `take` before it: a task that waits for the owner has no agent in its folder. */
export const handBack: Rule<'hand-back'> = {
  frees: true,
  refusal(situation, standing) {
    const { task, change, head, decision } = standing;
    const cancelled = whileCancelled(situation, standing);
    if (cancelled !== undefined) return cancelled;
    if (change?.jobs.some((job) => isRunning(job) && isWriter(job)))
      return `A job is editing the folder of ${task}. To end it and work there yourself: ${commandLine({ verb: 'take', task })}`;
    if (head !== undefined || decision.taken) return undefined;
    return `${task} has no folder to hand back. To work on it yourself: ${commandLine({ verb: 'take', task })}`;
  },
  run(_draft, { change, decision }) {
    decision.taken = undefined;
    if (!change) return { message: 'handed back. It has no work left, so the next tick may start it' };
    change.handedBack = change.jobs.length;
    return { message: 'handed back: what is in its folder goes through the gates, with no implementer' };
  },
};
