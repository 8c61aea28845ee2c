import type { Config, HardwareConfig } from '../../config/config.ts';
import { digest } from '../../model/digest.ts';
import type { Job, Outcome, Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Task } from '../../model/task.ts';
import { signOffCounts } from '../agents/independence.ts';
import type { ChangeWithHead } from '../change/state.ts';

/** An outcome, with the job that gave it. */
export type Evidence<Kind extends Outcome['kind']> = Extract<Outcome, { kind: Kind }> & { job: Job };

/** What is known to hold for one head. Whatever is absent is unknown, and unknown is never a pass. */
export interface EvidenceSet {
  verify?: Evidence<'checked'>;
  review?: Evidence<'reviewed'>;
  hardware?: Evidence<'measured'>;
  /** The owner has approved this head. */
  approved: boolean;
}

export function evidenceFor({ change, task, head }: ChangeWithHead, config: Config): EvidenceSet {
  const same = sameChange(change, head);
  const verify = latest(change, 'checked', (work) => isAbout(work, head, verifyKey(config, task)));
  const review = latest(
    change,
    'reviewed',
    (work) => work.kind === 'review' && same.includes(work.sha) && work.key === task.fingerprint,
  );
  const gate = config.hardware;
  return {
    // After `retry`, failed checks run again, since the machine may have been at fault. A BLOCK or a FAIL stands.
    verify: verify && (verify.pass || change.jobs.indexOf(verify.job) >= change.retryFrom) ? verify : undefined,
    review: review && (!review.signedOff || signOffCounts(review.job, change, config)) ? review : undefined,
    hardware: gate && latest(change, 'measured', (work) => isAbout(work, head, hardwareKey(gate))),
    approved: same.some((sha) => change.approved.includes(sha)),
  };
}

/** `head`, and the heads that it came from by nothing but the orchestrator's own conflict-free updates. */
export function sameChange(change: Pick<Change, 'jobs'>, head: string): string[] {
  const heads = [head];
  for (const { work, result } of change.jobs.toReversed()) {
    const updated = result?.outcome.kind === 'updated' && result.outcome.head === heads.at(-1);
    if (updated && work.kind === 'update' && !work.foreign && work.sha !== undefined) heads.push(work.sha);
  }
  return heads;
}

export function latest<Kind extends Outcome['kind']>(
  { jobs }: Pick<Change, 'jobs'>,
  kind: Kind,
  about: (work: Work) => boolean = () => true,
): Evidence<Kind> | undefined {
  const job = jobs.findLast(({ work, result }) => result?.outcome.kind === kind && about(work));
  return job && ({ ...job.result?.outcome, job } as Evidence<Kind>);
}

/** The passed verify of a head, whatever the commands were then. */
export function verificationOf(change: Change, sha: string): Evidence<'checked'> | undefined {
  const found = latest(change, 'checked', (work) => 'sha' in work && work.sha === sha);
  return found?.pass ? found : undefined;
}

export function checksKey(config: Config): string {
  return digest(config.checks);
}

export function verifyKey(config: Config, task: Task): string {
  return digest([config.checks, task.proofs.map((proof) => proof.command), task.fingerprint]);
}

export function hardwareKey(gate: HardwareConfig): string {
  return digest(gate.command);
}

function isAbout(work: Work, sha: string, key: string): boolean {
  return 'key' in work && work.sha === sha && work.key === key;
}
