import { InputError } from '../../model/errors.ts';
import type { Decision, Ledger } from '../../model/ledger.ts';
import { PLAN_REVIEW } from '../../model/plan-review.ts';
import type { Event } from '../../model/plan.ts';
import { commandLine } from '../../model/remedy.ts';
import { didYouMean } from '../../model/text/suggest.ts';
import { followReverts } from '../change/revert.ts';
import { withCurrentTasks } from '../done/fixes.ts';
import { newDraft } from '../draft.ts';
import { commandOnReview, commandsOnReview } from '../plan-review/commands.ts';
import { plan } from '../plan.ts';
import type { View } from '../ports.ts';
import { noteThrownOut } from '../queue/record.ts';
import { settleJobs } from '../settle/jobs.ts';
import type { Situation } from '../situation.ts';
import type { World } from '../world.ts';
import {
  type Commanding,
  type Effect,
  type OwnerCommand,
  type Rule,
  type Standing,
  standingOf,
  type TaskCommand,
  type Verb,
} from './command.ts';
import { holdRenamedTasks } from './renamed-tasks.ts';
import { approve, overrule } from './sign-offs.ts';
import { adoptPull } from './verbs/adopt-pull.ts';
import { handBack, take } from './verbs/by-hand.ts';
import { cancel, hold, release, stop } from './verbs/holds.ts';
import { answer, note } from './verbs/notes.ts';
import { retry } from './verbs/retry.ts';
import { revert } from './verbs/revert.ts';
import { revise } from './verbs/revise.ts';

export interface Decided extends Effect {
  ledger: Ledger;
  events: Event[];
  task: string;
  verb: OwnerCommand['verb'];
  /** False when it changed nothing that matters. */
  effect: boolean;
  /** What still needs the owner, and the command for that. */
  next?: { detail: string; command: string };
}

type Ruled = Effect & Pick<Decided, 'task' | 'effect'> & { tellNext?: boolean };

/** The ledger after a command of the owner. It starts nothing: the next tick acts on it. */
export function decide(world: World, command: OwnerCommand): Decided {
  const settling = newDraft(world);
  settleJobs(settling);
  followReverts(settling);
  const draft = withCurrentTasks(settling);
  // So that `retry` also clears what a forge's queue has just done to the change.
  noteThrownOut(draft);
  holdRenamedTasks(draft);
  const { verb } = command;
  const { tellNext, ...ruled }: Ruled =
    command.verb === 'adopt'
      ? adoptPull(draft, { ...command, task: command.task && resolveTask(draft, command.task) })
      : commandOn(draft, world, command);
  // Again, to record the title of a task that this command has held, by which it is known after an edit.
  holdRenamedTasks(draft);
  const { ledger, events, now } = draft;
  ledger.decisions = ledger.decisions.filter(saysSomething);
  const { task, message, said } = ruled;
  const wait = tellNext ? plan({ ...world, ledger }).waits.find((one) => one.task === task) : undefined;
  const history = said === undefined ? message : `"${said}": ${message}`;
  return {
    ...ruled,
    verb,
    ledger,
    next: wait?.remedy && { detail: wait.detail, command: commandLine(wait.remedy) },
    events: [...events, { at: now, kind: `owner-${verb}`, task, message: history, said }],
  };
}

/** The id that the owner means, in any letter case. */
export function resolveTask({ roadmap, ledger }: Pick<Situation, 'roadmap' | 'ledger'>, given: string): string {
  const ids = [
    ...roadmap.tasks.map(({ id }) => id),
    ...[...ledger.changes, ...ledger.finished].map(({ task }) => task),
    ...(ledger.plan_review || roadmap.tasks.some(({ loose }) => loose) ? [PLAN_REVIEW] : []),
  ];
  const found =
    ids.find((id) => id === given) ?? ids.find((id) => id.toLowerCase() === given.toLowerCase() || id === `#${given}`);
  if (found !== undefined) return found;
  throw new InputError(`There is no task "${given}".${didYouMean(given, ids)}\norchestrator tasks lists them.`);
}

function commandOn<V extends Verb>(draft: Commanding, world: World, command: TaskCommand<V>): Ruled {
  const task = resolveTask(draft, command.task);
  if (task === PLAN_REVIEW && isForReview(draft, command.verb))
    return { task, ...commandOnReview(draft, command.verb) };
  const standing = standingOf(draft, task, plan(world).waits);
  const refusal = refusalOf(command.verb, draft, standing);
  if (refusal !== undefined) throw new InputError(refusal);

  const rule = RULES[command.verb];
  const needless = rule.needless?.(draft, standing);
  if (!draft.ledger.decisions.includes(standing.decision)) draft.ledger.decisions.push(standing.decision);
  const done = rule.run(draft, standing, command);
  // A note that was passed on to the agents is an effect, even if the command itself was needless.
  const effect = needless === undefined || done.said !== undefined;
  if (effect) return { ...done, task, effect, tellNext: rule.frees };
  // With no command to offer, what would have an effect is whatever ends its wait.
  const { wait } = standing;
  const idle = rule.frees && wait !== undefined && wait.remedy === undefined;
  const instead = idle ? `. For what it waits for: ${commandLine({ verb: 'why', task })}` : '';
  return { ...done, task, effect, message: `no effect: ${needless}${instead}`, tellNext: rule.frees };
}

/** The roadmap may have a task of its own with the review's id, which gets the commands that the review has no use for. */
function isForReview(situation: Situation, verb: Verb): boolean {
  return !situation.tasks.has(PLAN_REVIEW) || commandsOnReview(situation).some((one) => one === verb);
}

function saysSomething({ held, cancelled, stopped, taken, notes }: Decision): boolean {
  return [held, cancelled, stopped, taken].includes(true) || notes.length > 0;
}

/** Tells, for any task of a view, the commands that would have an effect on it. */
export function effectiveCommands({ world, plan }: View): (task: string) => Verb[] {
  // Not the plan's ledger, which has jobs in it that have yet to start.
  const situation = newDraft(world);
  settleJobs(situation);
  return (task) => {
    if (task === PLAN_REVIEW && !situation.tasks.has(task)) return commandsOnReview(situation);
    const standing = standingOf(situation, task, plan.waits);
    // What has left the roadmap and is over can only be brought back or taken out.
    const live = standing.change !== undefined || situation.tasks.get(task)?.status === 'open';
    return (live ? (Object.keys(RULES) as Verb[]) : (['release', 'revert'] as const)).filter(
      (verb) => (refusalOf(verb, situation, standing) ?? RULES[verb].needless?.(situation, standing)) === undefined,
    );
  };
}

/** Every command on a task, with those that let it go on first. */
export const RULES: { [V in Verb]: Rule<V> } = {
  answer,
  approve,
  overrule,
  release,
  'hand-back': handBack,
  retry,
  revise,
  note,
  hold,
  stop,
  take,
  cancel,
  revert,
};

function refusalOf(verb: Verb, situation: Situation, standing: Standing): string | undefined {
  const { task, change } = standing;
  if (verb === 'revert' || change || situation.tasks.get(task)?.status !== 'done')
    return RULES[verb].refusal?.(situation, standing);
  const undo = revert.refusal?.(situation, standing)
    ? ''
    : `, or take it out again: ${commandLine({ verb: 'revert', task })}`;
  return `${task} is already done on ${situation.git.base}. Reopen it in the roadmap first${undo || '.'}`;
}
