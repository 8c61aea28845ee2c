import { labelledLines, type StandingProof, type Supersession } from '../../model/done.ts';
import type { CheckResult, Diff } from '../../model/job.ts';
import { someOf } from '../../model/text/text.ts';
import type { JobContext } from '../context.ts';
import { checkCommit, type Checked } from './check-commit.ts';

/** Runs commands on a commit of the base, after the checks, which may build what they use. */
export function runOnBase(context: JobContext, sha: string, commands: string[]): Promise<Checked> {
  // That commit is the base to a command which compares with the base.
  const spec = { ...context.spec, job: { ...context.spec.job, base: sha } };
  return checkCommit({ ...context, spec }, { sha, proofs: [], standing: commands, evenIfRed: true });
}

/** Which failures of standing proofs are a change's own: those that its base has not, and that it does not supersede. */
export async function judgeStanding(
  context: JobContext,
  base: string,
  proofs: StandingProof[],
  results: CheckResult[],
): Promise<{ checks: CheckResult[] } & Pick<Diff, 'superseded' | 'brokenOnBase'>> {
  const named = results.map((result) => ({
    ...result,
    of: proofs.find(({ command }) => command === result.command)?.tasks ?? [],
  }));
  const checks = named.filter(({ pass }) => pass);
  const failed = named.filter(({ pass }) => !pass);
  if (failed.length === 0) return { checks };
  context.log.heading("a finished task's proof failed, so it is run on the base too");
  const { standing: onBase = [] } = await runOnBase(
    context,
    base,
    failed.map(({ command }) => command),
  );
  const own = failed.filter(({ command }) => !onBase.some((result) => result.command === command && !result.pass));

  const claims = labelledLines('SUPERSEDES', context.spec.done?.said ?? '');
  const superseded: Supersession[] = [];
  for (const result of own) {
    const why = claims.findLast((claim) => result.of.some((task) => namesTask(claim, task)));
    if (why !== undefined) superseded.push({ command: result.command, tasks: result.of, why });
    else {
      checks.push(result);
      const told = `The proof of ${someOf(result.of)}, which has merged, passes on the base and fails on this change`;
      context.log.write(`\n${told}:\n$ ${result.command}\n${result.output}\n`);
    }
  }
  return {
    checks,
    ...(superseded.length > 0 && { superseded }),
    ...(own.length < failed.length && { brokenOnBase: true }),
  };
}

/** A claim opens with one id or a list of them. A task that only its reason mentions is not meant. */
function namesTask(claim: string, task: string): boolean {
  const ids = /^\S+(?:(?:(?<=,)|\s+and)\s+\S+)*/.exec(claim)?.[0] ?? '';
  return ids.split(/[\s,]+/).some((id) => id.replace(/^[`*]+|[`*:;.]+$/g, '').toLowerCase() === task.toLowerCase());
}
