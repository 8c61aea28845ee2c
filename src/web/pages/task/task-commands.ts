import { openQuestion } from '../../../engine/change/failures/blockers.ts';
import type { Verb } from '../../../engine/owner/command.ts';
import { effectiveCommands } from '../../../engine/owner/commands.ts';
import { doneDependents } from '../../../engine/owner/verbs/revert.ts';
import type { View } from '../../../engine/ports.ts';
import { decisionOn } from '../../../engine/situation.ts';
import type { WaitReason } from '../../../model/plan.ts';
import { short, someOf } from '../../../model/text/text.ts';
import type { ShownChange } from '../../shown-change.ts';
import type { Site } from '../../site.ts';
import { type Action, button, textField } from '../controls.ts';
import { api, type Html } from '../parts.ts';

/** The owner's commands on one task, as buttons and forms. Each is there only while it would have an effect. */
export interface TaskCommands {
  offers(verb: Verb): boolean;
  buttons(verbs: PlainVerb[]): Html[];
  answer(): Html | undefined;
  overrule(shown: ShownChange | undefined): Html | undefined;
  revise(next?: string): Html | undefined;
  note(): Html | undefined;
  revert(): Html | undefined;
}

export type PlainVerb = keyof typeof BUTTONS;

/** The commands that need no words. */
const BUTTONS = {
  release: { label: 'Release', style: 'primary', hint: 'Lifts a hold, a stop or a cancel, and nothing else' },
  retry: { label: 'Retry', style: 'primary', hint: 'Resets its attempts, fix rounds and budget. A hold stays' },
  'hand-back': { label: 'Hand back', hint: 'Sends what is in its folder through the gates, with no implementer' },
  hold: { label: 'Hold', hint: 'Work goes on, but it does not merge until you release it' },
  stop: { label: 'Stop', hint: 'Ends its jobs and keeps its work, until you release it' },
  take: { label: 'Take', hint: 'Ends its jobs, and leaves its folder to you' },
  cancel: { label: 'Cancel', style: 'danger', hint: 'Gives it up, and keeps its work' },
} as const;

export const EVERY_BUTTON = Object.keys(BUTTONS) as PlainVerb[];

/** Waits that a narrower command ends. */
const NOT_FOR_RETRY: WaitReason[] = [
  'held',
  'stopped',
  'taken',
  'reopened',
  'renamed',
  'agent-blocked',
  'screen',
  'protected',
  'approval',
];

export function commandsIn(site: Site, view: View): (task: string) => TaskCommands {
  const effective = effectiveCommands(view);
  return (task) => {
    const wait = view.plan.waits.find((one) => one.task === task);
    const { taken, cancelled } = decisionOn(view.plan.ledger, task) ?? {};
    const blocked = wait?.remedy !== undefined;
    const askedFor = view.plan.actionItems.some((item) => item.task === task && item.remedy?.verb === 'retry');
    const byHand = wait?.remedy?.verb === 'take';
    const verbs = effective(task);
    const offers = (verb: Verb): boolean => {
      if (verb === 'retry')
        return askedFor || (verbs.includes(verb) && blocked && !byHand && !NOT_FOR_RETRY.includes(wait.reason));
      if (verb === 'hand-back' && !taken && !blocked) return false;
      return verbs.includes(verb) && !(verb === 'note' && cancelled);
    };
    const form = (verb: Verb, action: Omit<Action, 'url'>): Html | undefined =>
      offers(verb) ? commandButton(site, verb, task, action) : undefined;
    return {
      offers,
      buttons: (wanted) =>
        wanted.flatMap(
          (verb) =>
            form(verb, {
              ...BUTTONS[verb],
              ...(verb === 'retry' && { body: { keepHold: true } }),
              ...(verb === 'hand-back' && taken && { style: 'primary' }),
              ...(verb === 'cancel' && { confirm: `Give up ${task}? Its jobs end, and its work is kept.` }),
            }) ?? [],
        ),
      answer: () =>
        form('answer', {
          label: 'Answer',
          style: 'primary',
          fields: textField('text', 'Your answer', task),
          key: view.plan.ledger.changes
            .filter((change) => change.task === task)
            .flatMap((change) => openQuestion(change)?.job.id ?? [])
            .join(),
        }),
      overrule: (shown) =>
        shown && !shown.move
          ? form('overrule', {
              label: `Overrule ${short(shown.head)}`,
              about: `of ${task}`,
              hint: 'Your sign-off, in place of the BLOCK. Checks, CI and hardware still have to pass',
              body: { sha: shown.head },
              fields: textField('reason', 'Why the BLOCK is mistaken', task),
            })
          : undefined,
      revise: (next) =>
        form('revise', {
          next,
          label: 'Revise',
          hint: 'Sends it back to a fixer with your words. It costs no fix round',
          fields: textField('text', 'What to change', task),
        }),
      note: () =>
        form('note', {
          label: 'Note',
          hint: 'Its next agent gets the note',
          fields: textField('note', 'A note to its agents', task),
          variant: { label: 'Note now', hint: 'Its running agent starts again with the note', body: { now: true } },
        }),
      revert: () =>
        form('revert', {
          label: 'Revert',
          style: 'danger',
          confirm: `Take ${task} out of ${view.world.git.base} again? The revert passes the gates, and ${task} then waits for you.${builtOn(view, task)}`,
          fields: textField('reason', 'What is wrong with it', task, { required: false }),
        }),
    };
  };
}

function builtOn({ world }: View, task: string): string {
  const dependents = doneDependents(world.roadmap.tasks, task);
  return dependents.length > 0 ? ` Merged tasks that depend on it, and stay: ${someOf(dependents, 20)}.` : '';
}

export function commandButton(site: Site, verb: Verb, task: string, action: Omit<Action, 'url'>): Html {
  return button({ url: api(site, '/rulings'), about: task, ...action, body: { verb, task, ...action.body } });
}
