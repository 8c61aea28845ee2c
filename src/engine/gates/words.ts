import type { CommitStatus } from '../../model/forge.ts';
import type { Change } from '../../model/ledger.ts';
import { oneLine, plural } from '../../model/text.ts';
import { type EvidenceSet, type Evidence, latest, sameChange, verificationOf } from './evidence.ts';
import { describeAgent, describeOutcome } from '../explain/job-words.ts';

/** The evidence that a head really has, for the standup and the commit message. */
export function evidenceInWords(change: Change, head: string, hostedCi: boolean): string[] {
  const ours = change.merging === head;
  const same = sameChange(change, head);
  const verify = verificationOf(change, head);
  const review = latest(change, 'reviewed', (work) => work.kind === 'review' && same.includes(work.sha));
  const hardware = latest(change, 'measured', (work) => work.kind === 'hardware' && work.sha === head);
  return [
    !ours && 'merged by hand',
    verify && verify.checks.length > 0 && passedChecks(verify),
    ours && hostedCi && 'CI passed',
    review ? verdict(review) : 'not reviewed',
    hardware && describeOutcome(hardware),
    same.some((sha) => change.approved.includes(sha)) && 'approved by the owner',
  ].filter((words) => typeof words === 'string');
}

export function statusesOf({ verify, review, hardware }: EvidenceSet): CommitStatus[] {
  const status = (name: CommitStatus['name'], pass: boolean, words: string): CommitStatus => ({
    name,
    state: pass ? 'success' : 'failure',
    description: oneLine(words, 140),
  });
  return [
    verify && status('verify', verify.pass, verify.pass ? passedChecks(verify) : describeOutcome(verify)),
    review && status('review', review.signedOff, verdict(review)),
    hardware && status('hardware', hardware.pass, describeOutcome(hardware)),
  ].filter((entry) => entry !== undefined);
}

function passedChecks({ checks }: Evidence<'checked'>): string {
  const proofs = checks.filter((check) => check.source === 'proof').length;
  const own = plural(checks.length - proofs, 'check');
  return `${own}${proofs > 0 ? ` and ${plural(proofs, 'proof')}` : ''} passed`;
}

function verdict({ job, signedOff }: Evidence<'reviewed'>): string {
  const reviewer = job.result?.runs.at(-1) ?? job.agents.at(-1);
  return `${signedOff ? 'signed off' : 'blocked'}${reviewer ? ` by ${describeAgent(reviewer)}` : ''}`;
}
