import type { CheckResult, Outcome } from '../../model/job.ts';
import { someOf } from '../../model/text/text.ts';
import { inspect } from '../audit/inspect.ts';
import { checkCommit } from '../checkout/check-commit.ts';
import { newlyRewritten } from '../checkout/rewritten-files.ts';
import type { JobContext } from '../context.ts';

/** Inspects the change, then runs the checks and the task's runnable proofs on exactly `sha`. */
export async function verify(context: JobContext, sha: string): Promise<Outcome> {
  const { diff, faults } = await inspect(context, sha);
  if (faults.length > 0) return { kind: 'checked', pass: false, diff, checks: [ownFinding(context, faults)] };
  const { pass, checks, rewritten = [] } = await checkCommit(context, { sha, watchesFiles: true });
  const stale = pass ? await newlyRewritten(context, { sha, base: diff.base }, rewritten) : [];
  if (stale.length === 0) return { kind: 'checked', pass, checks, diff };
  const fault = `The checks rewrite ${someOf(stale, 10)}, as they do not on the base, so they did not test what is committed. Run them, and commit what they write, or have git ignore it.`;
  return { kind: 'checked', pass: false, diff, checks: [...checks, ownFinding(context, [fault])] };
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
