import type { Outcome } from '../../model/job.ts';
import { checkCommit } from '../checkout/check-commit.ts';
import type { JobContext } from '../context.ts';

/** Runs the checks on a commit of the base. */
export async function checkBase(context: JobContext, sha: string): Promise<Outcome> {
  const { pass, checks } = await checkCommit(context, { sha });
  return { kind: 'checked', pass, checks };
}
