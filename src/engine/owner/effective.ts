import { newDraft } from '../draft.ts';
import type { View } from '../ports.ts';
import { settleJobs } from '../settle/jobs.ts';
import { standingOf, type Verb } from './command.ts';
import { refusalOf, RULES } from './rules.ts';

/** Tells, for any task of a view, the commands that would have an effect on it. */
export function effectiveCommands({ world, plan }: View): (task: string) => Verb[] {
  // Not the plan's ledger, which has jobs in it that have yet to start.
  const situation = newDraft(world);
  settleJobs(situation);
  return (task) => {
    const standing = standingOf(situation, task, plan.waits);
    // What has left the roadmap and is over can only be brought back or taken out.
    const live = standing.change !== undefined || situation.tasks.get(task)?.status === 'open';
    return (live ? (Object.keys(RULES) as Verb[]) : (['release', 'revert'] as const)).filter(
      (verb) => (refusalOf(verb, situation, standing) ?? RULES[verb].needless?.(situation, standing)) === undefined,
    );
  };
}
