import type { CheckResult, Outcome } from '../../model/job.ts';
import { atExactHead, setUp } from '../checkouts.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { inspect } from '../inspect.ts';
import { runChecks, underLock } from '../run-command.ts';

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
  const proofs = assignmentOf(context).task.proofs.flatMap(({ command }) => command ?? []);
  const checks = await atExactHead(context, sha, (cwd) => checkAt(context, { cwd, sha, proofs }));
  return { kind: 'checked', pass: checks.every(({ pass }) => pass), checks, diff };
}

export async function checkAt(
  context: JobContext,
  { cwd, sha, proofs }: { cwd: string; sha: string; proofs: string[] },
): Promise<CheckResult[]> {
  const { config } = context.spec;
  return underLock(context, config.checks_lock, async (lock) => {
    const place = { cwd, env: { ...lock, ORCHESTRATOR_SHA: sha } };
    const failedSetup = await setUp(context, cwd, lock);
    if (failedSetup.length > 0) return failedSetup;
    const checks = await runChecks(context, 'check', config.checks, place);
    return checks.every(({ pass }) => pass)
      ? [...checks, ...(await runChecks(context, 'proof', proofs, place))]
      : checks;
  });
}
