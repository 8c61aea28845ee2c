import type { Outcome } from '../../model/job.ts';
import { scratchAt } from '../checkout/checkouts.ts';
import type { JobContext } from '../context.ts';
import { allPass, checkAt } from './verify.ts';

/** Runs the checks on a commit of the base, in a checkout of its own. */
export async function checkBase(context: JobContext, sha: string): Promise<Outcome> {
  const checks = await checkAt(context, { cwd: await scratchAt(context, sha), sha, base: sha, proofs: [] });
  return { kind: 'checked', pass: allPass(checks), checks };
}
