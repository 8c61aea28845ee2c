import type { Config } from '../../config/config.ts';
import { type AuditAnswer, type AuditPlan, describeAnswer, isFinding } from '../../model/audit.ts';
import { digest } from '../../model/digest.ts';
import { type FixKind, isSpeculative, type Job, type OutcomeOf } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { short } from '../../model/text/text.ts';
import { hasPassed } from '../base/runs.ts';
import { fixStep } from '../change/failures/fix.ts';
import { isPlainRevert } from '../change/revert.ts';
import type { ChangeWithHead } from '../change/state.ts';
import type { Step } from '../change/step.ts';
import type { Situation } from '../situation.ts';
import { diffAt, latest, sameChange } from './evidence.ts';
import { evidenceFor, type JobGate, jobGate, lastEvidence } from './gate.ts';
import { diffOf, verifyKey } from './verify.ts';

/** Whether the passing tests can be trusted. Verify reads the change, and this job only starts if a run could show more. */
export const auditGate: JobGate<'audited'> = {
  ...jobGate({
    job: 'audit',
    outcome: 'audited',
    stage: 'local',
    applies: (situation, state) => (planFor(situation, state)?.runs.length ?? 0) > 0,
    key: (config, task) => digest(['audit', verifyKey(config, task)]),
    carriesOver: true,
    passed: ({ answers }) => !answers.some(isFinding),
    findingsMayStand: true,
    mend: (situation, state, { job }) => roundForWeakTests(situation, state, job),
    runner: (config) => config.checks_runner,
    labels: { heading: 'Audit', fail: 'finding', pass: 'pass' },
    describeJob: (sha) => `auditing the tests of ${short(sha)}`,
    describeOutcome: describeAudit,
    describeEvidence: describeAudit,
  }),
  words: auditInWords,
};

/** All that the audit last said of a head, for those who read about it. */
export function auditOf(change: Change, head: string): AuditAnswer[] {
  const plan = diffAt(change, sameChange(change, head))?.audit;
  return plan && !isPlainRevert(change, head)
    ? [...plan.answers, ...(lastEvidence(auditGate, change, head)?.answers ?? [])]
    : [];
}

export function auditInWords(change: Change, head: string | undefined): string | undefined {
  return (head && auditOf(change, head).map(describeAnswer).join('; ')) || undefined;
}

/** The findings that count for the head under today's config. */
export function auditFindings(situation: Situation, state: ChangeWithHead): AuditAnswer[] {
  const plan = planFor(situation, state);
  if (!plan) return [];
  return [...plan.answers, ...(evidenceFor(auditGate, state, situation.config)?.answers ?? [])].filter(isFinding);
}

/** Whether only the owner may let a finding stand. */
export function needsOwner({ question, byFixer, bent }: AuditAnswer, { audit }: Config): boolean {
  if (question === 'rewritten') return byFixer === true || audit.changed_tests === 'hold';
  return question === 'replay' ? bent !== undefined : question === 'blunted' || question === 'lost';
}

/** The commits between which a fixer has worked, and what it was sent for. */
export interface FixSpan {
  from: string;
  to: string;
  cause: FixKind;
  summary?: string;
  hostedCi?: boolean;
  /** For a clash: the head that passed, before the base was merged in. */
  soundAt?: string;
  /** The last head that had passed the checks by then, or else the implementer's. */
  lastWhole?: string;
  /** For a conflict: the commit that was merged in. */
  onto?: string;
}

export function fixesOf({ jobs }: Change, head: string): FixSpan[] {
  const spans: FixSpan[] = [];
  for (const [at, { work, result }] of jobs.entries()) {
    if (work.kind !== 'fix') continue;
    // A fixer that failed may have left commits too, which the next job starts from.
    const next = jobs.slice(at + 1).flatMap((job) => ('sha' in job.work && job.work.sha) || []);
    const to = result?.outcome.kind === 'done' ? result.outcome.head : (next[0] ?? head);
    const { summary, hostedCi, clash, onto } = work.failure;
    const last = spans.at(-1);
    // A commit that the screen stopped may have a secret in it, so no span begins or ends there.
    if (work.cause === 'screen' && last?.to === work.sha) last.to = to;
    if (work.cause === 'screen' || to === work.sha) continue;
    const [soundAt, lastWhole] = [clash?.soundAt, lastWholeHead(jobs.slice(0, at))];
    spans.push({ from: work.sha, to, cause: work.cause, summary, hostedCi, soundAt, lastWhole, onto });
  }
  return spans;
}

function lastWholeHead(jobs: Job[]): string | undefined {
  const passed = jobs.findLast((job) => job.work.kind === 'verify' && !isSpeculative(job.work) && hasPassed(job))?.work;
  return passed?.kind === 'verify' ? passed.sha : latest({ jobs }, 'done', (work) => work.kind === 'implement')?.head;
}

/** A revert that the owner asked for takes its task's tests out with it. */
function planFor(situation: Situation, state: ChangeWithHead): AuditPlan | undefined {
  return isPlainRevert(state.change, state.head) ? undefined : diffOf(situation, state)?.audit;
}

/** Tests that cannot fail get one fixer, if a round is left and the owner is not needed anyway. Then they stand. */
function roundForWeakTests(situation: Situation, state: ChangeWithHead, job: Job): Step | undefined {
  const findings = auditFindings(situation, state);
  const weak = findings.find(({ question }) => question === 'can-fail' || question === 'planted');
  if (!weak || findings.some((finding) => needsOwner(finding, situation.config))) return undefined;
  const { jobs } = state.change;
  const answered = ({ work, result }: Job): boolean =>
    work.kind === 'fix' &&
    work.cause === 'audit' &&
    !work.failure.held &&
    ['done', 'unchanged', 'failed'].includes(result?.outcome.kind ?? '');
  // Once it has stood, a round that `retry` frees does not reopen it.
  if (jobs.some(answered) || jobs.slice(jobs.indexOf(job)).some(({ work }) => work.kind === 'review')) return undefined;
  const advisory = weak.question === 'planted';
  const step = fixStep(situation, state, 'audit', {
    advisory,
    summary: describeAnswer(weak),
    output: weak.output,
    job: job.id,
  });
  return step.kind === 'start' ? step : undefined;
}

function describeAudit({ answers }: OutcomeOf<'audited'>): string {
  return answers.map(describeAnswer).join('; ') || 'the audit had nothing to ask';
}
