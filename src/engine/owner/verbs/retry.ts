import { InputError } from '../../../model/errors.ts';
import type { Change } from '../../../model/ledger.ts';
import { listed, plural } from '../../../model/text/text.ts';
import { troubleWith, withoutTrouble } from '../../../model/trouble.ts';
import { taskServed } from '../../blame.ts';
import { fixRounds, openQuestion } from '../../change/failures/blockers.ts';
import { factsOf, pullOf } from '../../change/state.ts';
import { handBackStep } from '../../change/without-agent.ts';
import { isRunning } from '../../dispatch/jobs.ts';
import { finish } from '../../settle/finish.ts';
import type { Situation } from '../../situation.ts';
import { DELIVERIES, deliveryTrouble } from '../../troubles.ts';
import type { Commanding, Rule, Standing } from '../command.ts';
import { keptWork } from '../kept-work.ts';
import { liftRestraints, restraintsOf } from './holds.ts';

/** The widest command: it lifts all that `release` does, and resets every count. */
export const retry: Rule<'retry'> = {
  frees: true,
  needless: (situation, standing) =>
    [...restraintsOf(situation, standing.decision), ...countsOf(situation, standing)].length === 0 &&
    standing.wait?.remedy?.verb !== 'retry'
      ? 'nothing is held, and no counter has anything to reset'
      : undefined,
  run(draft, standing, { note, keepHold }) {
    const { task, change, decision } = standing;
    const held = keepHold ? decision.held : undefined;
    const restraints = restraintsOf(draft, { ...decision, held: !held && decision.held });
    const counts = countsOf(draft, standing);
    const old = change ? undefined : keptWork(draft.ledger, task)?.leftover;
    liftRestraints(draft, decision);
    decision.held = held;
    if (note) decision.notes.push(note);
    forgetHistory(draft, task, change);
    const next = change ? resetChange(draft, change) : old ? afresh(old) : 'the next tick may start it';
    const parts = [
      restraints.length > 0 && `lifted ${listed(restraints)}`,
      counts.length > 0 && `reset ${listed(counts)}`,
      next,
    ];
    return { message: parts.filter(Boolean).join('; '), said: note || undefined };
  },
};

/** What counts against a task, in words. */
function countsOf({ ledger }: Situation, { task, change }: Standing): string[] {
  const results = change?.jobs.slice(change.retryFrom).flatMap(({ result }) => result ?? []) ?? [];
  const failed = results.filter(({ outcome }) => outcome.kind === 'failed').length;
  const rounds = change ? fixRounds(change) : 0;
  const last = ledger.finished.findLast((line) => line.task === task);
  return [
    change && openQuestion(change) && "the agent's question",
    failed > 0 && plural(failed, 'failed attempt'),
    rounds > 0 && plural(rounds, 'fix round'),
    results.some(({ outcome }) => outcome.kind === 'checked' && !outcome.pass) && 'its failed checks',
    results.some(({ runs }) => runs.some(({ usd, tokens }) => usd || tokens)) && 'its spend against budget.per_task',
    (change ? deliveryTrouble(ledger, change) : troubleWith(ledger, 'record-done', task)) && 'its failed actions',
    (change ?? last)?.repairs !== undefined && 'what is known of the base',
  ].filter((count) => typeof count === 'string');
}

function forgetHistory(draft: Commanding, task: string, change: Change | undefined): void {
  const { ledger } = draft;
  ledger.finished = ledger.finished.map((line) => (line.task === task ? { ...line, released: true } : line));
  if (
    change?.repairs !== undefined ||
    ledger.finished.some((line) => line.task === task && line.repairs !== undefined)
  ) {
    // The machine, not the base, may have been at fault. So the base, and what failed on it, is checked again.
    ledger.baseJobs = ledger.baseJobs.filter(isRunning);
    ledger.base.first = '0'.repeat(draft.git.tip.length);
    // Only a retry of its own task lets an agent at work that the owner has handed back.
    for (const other of ledger.changes)
      if (ledger.base.red.includes(other.base) && !handBackStep(other)) other.retryFrom = other.jobs.length;
  }
  ledger.troubles = withoutTrouble(ledger, task, ...DELIVERIES, 'statuses', 'record-done').filter(
    (one) => one.action !== 'serve' || taskServed(one) !== task,
  );
}

function resetChange(draft: Commanding, change: Change): string {
  const closed = pullOf(draft, change)?.state === 'closed';
  if (factsOf(draft, change).rewound || (closed && change.adopted)) {
    if (change.jobs.some(isRunning))
      throw new InputError(`${change.task} still has a job running. Retry when it has ended.`);
    draft.events.push(finish(draft.ledger, change, draft));
    return afresh(change);
  }
  if (closed) Object.assign(change, { pr: undefined, url: undefined, pushed: undefined, shown: undefined });
  const running = change.jobs.findIndex(isRunning);
  Object.assign(change, { retryFrom: running < 0 ? change.jobs.length : running, rerun: undefined });
  return 'the next tick takes it up again';
}

function afresh({ branch }: Pick<Change, 'branch'>): string {
  return `it will start afresh; the old work stays on ${branch}`;
}
