import { fenced, short } from '../../model/text/text.ts';
import { openChange } from '../change/open.ts';
import { type Draft, note } from '../draft.ts';
import { latest } from '../gates/evidence.ts';
import { resumeOf } from '../owner/verbs/mode.ts';
import { halt, type Situation } from '../situation.ts';
import { isRetriedInCi, turnedRedByItself } from './health.ts';
import { checksOfTip, turnedRedInCi } from './runs.ts';

/** Raises one task to repair a red base. If that one does not mend it, the owner is asked. */
export function raiseRepair(draft: Draft<'changes'>): void {
  const { ledger, git, base } = draft;
  if (base.state !== 'red') return;
  const unchanged = hasOutsideCause(draft) ? ', which has passed before' : '';
  const message = `${git.base} is red at ${short(git.tip)}${unchanged}: ${base.detail}`;
  const ran =
    latest({ jobs: checksOfTip(draft) }, 'checked')?.pass === false ||
    draft.snapshot?.base.ci.state === 'fail' ||
    isRetriedInCi(draft);
  if (!ran) {
    // The jobs broke before any check could fail, which no change to the base would mend.
    draft.items.push({
      message: `${git.base} could not be checked: ${base.detail}`,
      remedy: resumeOf(draft, 'base-check'),
    });
    return;
  }
  const open = ledger.changes.find((change) => change.repairs !== undefined);
  const tried = ledger.finished.findLast(
    (line) => line.repairs !== undefined && [line.repairs, line.commit].includes(git.tip),
  );
  if (!open && tried && !tried.released) {
    const item = `${message}. The repair was ${tried.end}. Mend it, or allow another`;
    draft.items.push({ message: item, remedy: { verb: 'retry', task: tried.task } });
    return;
  }

  const task = open?.task ?? `repair-${short(git.tip)}`;
  draft.items.push({ message: `${message}. Only a repair may merge`, remedy: { verb: 'logs', task } });
  if (open || halt(draft)) return;
  openChange(draft, {
    task,
    title: `Make the checks pass on ${git.base} again`,
    brief: brief(draft),
    repairs: git.tip,
  });
  note(draft, { kind: 'base-red', task, message });
}

function hasOutsideCause(situation: Situation): boolean {
  return turnedRedByItself(situation) || turnedRedInCi(situation);
}

function brief(draft: Situation): string {
  const failed = latest({ jobs: checksOfTip(draft) }, 'checked')?.checks.filter((check) => !check.pass) ?? [];
  return [
    `The base branch ${draft.git.base} is red at ${draft.git.tip}: ${draft.base.detail}.`,
    (hasOutsideCause(draft)
      ? 'This very commit has passed before, so the cause is outside it, such as a new advisory or a date. Make the smallest change that mends it. If it is an outage, change nothing and say that you are blocked. '
      : 'Find the cause, starting from the most recent commits, and make the smallest change that mends it. ') +
      'Do not weaken, skip or delete a check, and do no other work from the roadmap.',
    ...failed.map((check) => fenced(`$ ${check.command}\n${check.output ?? ''}`)),
  ].join('\n\n');
}
