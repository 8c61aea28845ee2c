import type { Decision } from '../../../model/ledger.ts';
import { commandLine } from '../../../model/remedy.ts';
import { listed, plural } from '../../../model/text/text.ts';
import { isRunning } from '../../dispatch/jobs.ts';
import { liftReviewRestraints, reviewRestraints } from '../../plan-review/commands.ts';
import type { Situation } from '../../situation.ts';
import type { Commanding, Rule, Standing } from '../command.ts';
import { takeUpKeptWork } from '../kept-work.ts';

export const hold: Rule<'hold'> = {
  needless: (situation, standing) =>
    standing.decision.held && !standing.decision.heirOf ? 'it is already held' : whileCancelled(situation, standing),
  run(_draft, { task, decision }) {
    Object.assign(decision, { held: true, heirOf: undefined });
    return {
      message: `held: work on it goes on, but it will not merge until: ${commandLine({ verb: 'release', task })}`,
    };
  },
};

export const stop: Rule<'stop'> = {
  needless: (situation, standing) =>
    standing.decision.stopped ? 'it is already stopped' : whileCancelled(situation, standing),
  run(_draft, { task, change, decision }) {
    decision.stopped = true;
    const ending = change?.jobs.filter(isRunning) ?? [];
    const ended = ending.length > 0 ? `, and ${plural(ending.length, 'job')} ended` : '';
    return {
      message: `stopped${ended}. Its work is kept. To go on: ${commandLine({ verb: 'release', task })}`,
      ending,
    };
  },
};

export const cancel: Rule<'cancel'> = {
  needless: whileCancelled,
  run({ tasks }, { task, decision }) {
    Object.assign(decision, { cancelled: true, title: tasks.get(task)?.title });
    return { message: 'cancelled: its jobs end, and its work is kept' };
  },
};

export const release: Rule<'release'> = {
  frees: true,
  needless: (situation, { decision }) =>
    restraintsOf(situation, decision).length === 0 ? 'it is not held, stopped or cancelled' : undefined,
  run(draft, { task, change, decision }) {
    const lifted = `lifted ${listed(restraintsOf(draft, decision))}`;
    const kept = decision.cancelled && !change ? takeUpKeptWork(draft, task) : undefined;
    liftRestraints(draft, decision);
    return { message: kept ? `${lifted}: it goes on from its kept work, on ${kept.branch}` : lifted };
  },
};

/** What the owner or the review of the plan has laid on a task and `release` lifts, in words. */
export function restraintsOf(situation: Situation, { task, held, stopped, cancelled }: Decision): string[] {
  const own = [held && 'the hold', stopped && 'the stop', cancelled && 'the cancel'];
  return [...own.filter((one) => typeof one === 'string'), ...reviewRestraints(situation, task)];
}

export function liftRestraints(draft: Commanding, decision: Decision): void {
  liftReviewRestraints(draft, decision.task);
  Object.assign(decision, { held: undefined, stopped: undefined, cancelled: undefined });
}

export function whileCancelled(_situation: Situation, { task, decision }: Standing): string | undefined {
  return decision.cancelled
    ? `${task} is cancelled. To bring it back: ${commandLine({ verb: 'release', task })}`
    : undefined;
}
