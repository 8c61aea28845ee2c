import { touchedProofs } from '../../model/done.ts';
import type { CheckResult, Diff, Outcome } from '../../model/job.ts';
import { someOf } from '../../model/text/text.ts';
import { lessonsAt } from '../agent/lessons.ts';
import { inspect } from '../audit/inspect.ts';
import { checkCommit, proofsOf } from '../checkout/check-commit.ts';
import { newlyRewritten } from '../checkout/rewritten-files.ts';
import { judgeStanding } from '../checkout/standing-proofs.ts';
import type { JobContext } from '../context.ts';

/** Inspects the change, then runs the checks, its own proofs and those of the tasks whose files it touches on exactly `sha`. */
export async function verify(context: JobContext, sha: string): Promise<Outcome> {
  const { diff, faults } = await inspect(context, sha);
  if (faults.length > 0) return { kind: 'checked', pass: false, diff, checks: [ownFinding(context, faults)] };
  const others = context.spec.done?.proofs?.filter(({ command }) => !proofsOf(context).includes(command)) ?? [];
  const atStake = touchedProofs(others, diff.files);
  const trial = { sha, watchesFiles: true, standing: atStake.map(({ command }) => command) };
  const { pass, checks, rewritten = [], standing = [] } = await checkCommit(context, trial);
  const stale = pass ? await newlyRewritten(context, { sha, base: diff.base }, rewritten) : [];
  if (!pass)
    return { kind: 'checked', pass, checks, diff: { ...diff, ...(await tryStart(context, diff.base, checks)) } };
  if (stale.length === 0) {
    const { checks: proved, ...found } = await judgeStanding(context, { sha, base: diff.base }, atStake, standing);
    const whole = { ...diff, ...found, ...(await lessonsAt(context, sha)) };
    return { kind: 'checked', pass: proved.every((proof) => proof.pass), checks: [...checks, ...proved], diff: whole };
  }
  const fault = `The checks rewrite ${someOf(stale, 10)}, as they do not on the base, so they did not test what is committed. Run them, and commit what they write, or have git ignore it.`;
  return { kind: 'checked', pass: false, diff, checks: [...checks, ownFinding(context, [fault])] };
}

/** A stack's start may be a tree that nothing has tested. It is tried before a failure on top of it is believed. */
async function tryStart(context: JobContext, start: string, checks: CheckResult[]): Promise<Pick<Diff, 'startFails'>> {
  const { job, rerun, config } = context.spec;
  const reruns = config.limits.check_reruns;
  if (job.start === undefined || (!rerun && reruns > 0) || checks.at(-1)?.source !== 'check') return {};
  context.log.heading('trying the changes under it by themselves');
  return (await checkCommit(context, { sha: start, proofs: [], reruns })).pass ? {} : { startFails: true };
}

function ownFinding({ log }: JobContext, faults: string[]): CheckResult {
  log.write(`${faults.join('\n')}\n`);
  return {
    source: 'roadmap',
    command: 'inspect the change',
    pass: false,
    ms: 0,
    output: faults.slice(0, 10).join(' '),
  };
}
