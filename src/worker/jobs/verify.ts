import type { Outcome } from '../../model/job.ts';
import { inspect } from '../audit/inspect.ts';
import { checkCommit } from '../checkout/check-commit.ts';
import type { JobContext } from '../context.ts';

/** Inspects the change, then runs the checks and the task's runnable proofs on exactly `sha`. */
export async function verify(context: JobContext, sha: string): Promise<Outcome> {
  const { diff, faults } = await inspect(context, sha);
  if (faults.length > 0) {
    context.log.write(`${faults.join('\n')}\n`);
    const output = faults.slice(0, 10).join(' ');
    return {
      kind: 'checked',
      pass: false,
      diff,
      checks: [{ source: 'roadmap', command: 'inspect the change', pass: false, ms: 0, output }],
    };
  }
  const { pass, checks } = await checkCommit(context, { sha });
  return { kind: 'checked', pass, checks, diff };
}
