import { changedPaths } from '../../git/commits.ts';
import { preparationOf } from '../../git/worktree-status.ts';
import type { CheckResult, Outcome } from '../../model/job.ts';
import { atExactHead } from '../checkout/checkouts.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { prepareCheckout } from '../checkout/prepare.ts';
import { inspect } from '../audit/inspect.ts';
import { runChecks, underLock } from '../checkout/run-command.ts';

interface Trial {
  cwd: string;
  sha: string;
  /** The base commit under `sha`. */
  base: string;
  proofs: string[];
}

const MANIFESTS =
  /(^|\/)([^/]*[.-]lock(\.\w+|b)?|package\.json|requirements[^/]*\.txt|pyproject\.toml|go\.(mod|sum)|\.gitmodules)$/;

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
  const checks = await atExactHead(
    context,
    sha,
    (cwd) => checkAt(context, { cwd, sha, base: diff.base, proofs }),
    allPass,
  );
  return { kind: 'checked', pass: allPass(checks), checks, diff };
}

/** A checkout that was set up on an older base is set up again if its dependencies have changed, or a check fails. */
export async function checkAt(context: JobContext, { cwd, sha, base, proofs }: Trial): Promise<CheckResult[]> {
  const { config } = context.spec;
  return underLock(context, config.checks_lock, async (lock) => {
    const place = { cwd, env: { ...lock, ORCHESTRATOR_SHA: sha } };
    const attempt = async (again: boolean): Promise<CheckResult[]> => {
      const failedSetup = await prepareCheckout(context, cwd, { base, env: lock, again });
      if (failedSetup.length > 0) return failedSetup;
      const checks = await runChecks(context, 'check', config.checks, place);
      return allPass(checks) ? [...checks, ...(await runChecks(context, 'proof', proofs, place))] : checks;
    };
    const setUpOn = (config.setup.length > 0 && (await preparationOf(cwd))?.base) || base;
    if (setUpOn === base) return attempt(false);
    if ((await changedPaths(context.root, setUpOn, base)).some((path) => MANIFESTS.test(path))) return attempt(true);
    const first = await attempt(false);
    return allPass(first) || context.signal.aborted ? first : attempt(true);
  });
}

export function allPass(checks: CheckResult[]): boolean {
  return checks.every(({ pass }) => pass);
}
