import type { Failure, Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { describeFlag, type Flag } from '../../model/screen.ts';
import { short } from '../../model/text/text.ts';
import { troubleWith } from '../../model/trouble.ts';
import { clashSince } from '../change/failures/clash.ts';
import { fixStep } from '../change/failures/fix.ts';
import type { ChangeWithHead } from '../change/state.ts';
import { start, type Step, wait } from '../change/step.ts';
import type { Situation } from '../situation.ts';
import { latest } from './evidence.ts';
import { type Gate, speaksFor } from './gate.ts';
import { protectedGate } from './holds.ts';
import { holdGate } from './owner.ts';
import { diffOf, verifyGate } from './verify.ts';

const SHOWN = 10;

/** What must not leave the machine. Its evidence comes from verify. */
export const screenGate: Gate = {
  stage: 'screen',
  pending: (situation, state) =>
    rotationStep(state.change) ??
    unscreenedStep(situation, state) ??
    flagsStep(situation, state) ??
    pushProtectionStep(situation, state),
};

/** What the screen has found in a commit, and the owner has not allowed. */
export function standingFlags({ config }: Situation, state: ChangeWithHead): Flag[] {
  const { change } = state;
  const flags = latest(change, 'checked', speaksFor(verifyGate, state, config))?.diff?.screened ?? [];
  // Nothing can take out what only an earlier, pushed commit has.
  return flags.filter(({ id, pushed, commit }) => !change.waived?.includes(id) && !(pushed && commit !== undefined));
}

/** What an approval allows while the screen holds a change: only what the owner has been shown. */
export function waivers(situation: Situation, state: ChangeWithHead): string[] {
  const exposed = unrotated(state.change);
  const ids = exposed.length > 0 ? exposed.map(rotationId) : standingFlags(situation, state).map(({ id }) => id);
  return ids.slice(0, SHOWN);
}

export function describeFlags(flags: Flag[]): string {
  const more =
    flags.length > SHOWN
      ? [`and ${flags.length - SHOWN} more, which are shown next unless screen.allow lists their paths`]
      : [];
  return [...flags.slice(0, SHOWN).map(describeFlag), ...more].join('; ');
}

/** Taking a secret out does not take it back, so the owner hears of it before a fixer does. */
function rotationStep(change: Change): Step | undefined {
  const exposed = unrotated(change);
  if (exposed.length === 0) return undefined;
  const detail = `a secret has already reached the remote: ${describeFlags(exposed)}. Rotate it, then approve. A fixer then takes it out of the files`;
  return wait({ reason: 'screen', detail, remedy: { verb: 'approve', task: change.task } });
}

function unrotated({ jobs, waived = [] }: Change): Flag[] {
  const exposed = jobs.flatMap(flagsOf).filter(({ kind, pushed }) => kind === 'secret' && pushed);
  // What the owner allowed to be pushed is no news.
  const news = exposed.filter((flag) => !waived.includes(rotationId(flag)) && !waived.includes(flag.id));
  return [...new Map(news.map((flag) => [flag.id, flag])).values()];
}

function rotationId({ id }: Flag): string {
  return `rotated ${id}`;
}

/** Stored evidence may date from before the screen. Verify then runs again, once the owner no longer holds up its push or merge. */
function unscreenedStep(situation: Situation, state: ChangeWithHead): Step | undefined {
  const { change, head, task } = state;
  const diff = diffOf(situation, state);
  if (!diff || diff.screened) return undefined;
  const holds = change.pushed?.sha === head ? [protectedGate, holdGate] : [protectedGate];
  if (holds.some((gate) => gate.pending(situation, state)?.kind === 'wait')) return undefined;
  return start({ kind: 'verify', sha: head, key: verifyGate.key(situation.config, task) });
}

/** A fixer gets one round for each thing. What it leaves standing is for the owner to allow. */
function flagsStep(situation: Situation, state: ChangeWithHead): Step | undefined {
  const { change, head } = state;
  const flags = standingFlags(situation, state);
  if (flags.length === 0) return undefined;
  const summary = describeFlags(flags);
  const told = answeredByFixers(change).flatMap((failure) => failure.flags ?? []);
  if (!flags.every((flag) => told.some(({ kind, path }) => kind === flag.kind && path === flag.path))) {
    const wasSound = (sha: string): boolean => standingFlags(situation, { ...state, head: sha }).length === 0;
    const clash = flags.every(({ kind }) => kind === 'case') ? clashSince(state, wasSound) : undefined;
    const step = fixStep(situation, state, 'screen', { summary, flags, clash });
    if (step.kind === 'start') return step;
  }
  const detail = `${short(head)} is held by the screen: ${summary}. Take the task to mend that, or approve to publish it as it is`;
  return wait({ reason: 'screen', detail, remedy: { verb: 'approve', task: change.task } });
}

function pushProtectionStep(situation: Situation, state: ChangeWithHead): Step | undefined {
  const { change, head } = state;
  const { cause, sha, detail: summary = '' } = troubleWith(situation.ledger, 'publish', change.task) ?? {};
  if (cause !== 'secret' || sha !== head) return undefined;
  if (!answeredByFixers(change).some((failure) => failure.summary === summary))
    return fixStep(situation, state, 'screen', { summary });
  const detail = `${summary}. A fixer has left it in. Allow it on the forge and retry, or take the task`;
  return wait({ reason: 'refused', detail, remedy: { verb: 'retry', task: change.task } });
}

function answeredByFixers({ jobs, retryFrom }: Change): Failure[] {
  return jobs.slice(retryFrom).flatMap(({ work, result }) => {
    const answered = result?.outcome.kind === 'done' || result?.outcome.kind === 'unchanged';
    return answered && work.kind === 'fix' && work.cause === 'screen' ? [work.failure] : [];
  });
}

function flagsOf({ result }: Job): Flag[] {
  return (result?.outcome.kind === 'checked' && result.outcome.diff?.screened) || [];
}
