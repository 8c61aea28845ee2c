import type { Outcome } from '../../model/job.ts';
import { checkCommit } from '../checkout/check-commit.ts';
import { setupFault } from '../checkout/setup-fault.ts';
import type { JobContext } from '../context.ts';

/** Runs the checks on a commit of the base. A failure that the sandbox or the room's place causes is no evidence about it. */
export async function checkBase(context: JobContext, sha: string): Promise<Outcome> {
  const { pass, checks } = await checkCommit(context, { sha });
  const failed = checks.find((check) => !check.pass);
  if (failed && context.spec.config.sandbox) {
    const { describeNeeds, sandboxNeeds } = await import('../checkout/sandbox-needs.ts');
    const needed = await sandboxNeeds(context, sha, failed);
    if (needed) throw setupFault(describeNeeds(failed, needed));
  }
  const { baseHasPassed, rerun, config } = context.spec;
  if (failed && !baseHasPassed && (rerun || config.limits.check_reruns === 0)) {
    const needed = await (await import('../checkout/siblings.ts')).needsNeighbours(context, sha, failed);
    if (needed !== undefined) throw setupFault(needed);
  }
  return { kind: 'checked', pass, checks };
}
