import type { Outcome } from '../../model/job.ts';
import { checkCommit } from '../checkout/check-commit.ts';
import { setupFault } from '../checkout/setup-fault.ts';
import type { JobContext } from '../context.ts';

/** Runs the checks on a commit of the base. A failure that the sandbox causes is no evidence about it. */
export async function checkBase(context: JobContext, sha: string): Promise<Outcome> {
  const { pass, checks } = await checkCommit(context, { sha });
  const failed = checks.find((check) => !check.pass);
  if (failed && context.spec.config.sandbox) {
    const { describeNeeds, sandboxNeeds } = await import('../checkout/sandbox-needs.ts');
    const needed = await sandboxNeeds(context, sha, failed);
    if (needed) throw setupFault(describeNeeds(failed, needed));
  }
  return { kind: 'checked', pass, checks };
}
