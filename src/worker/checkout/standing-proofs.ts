import { labelledLines, type StandingProof, type Supersession } from '../../model/done.ts';
import type { CheckResult, Diff } from '../../model/job.ts';
import { someOf } from '../../model/text/text.ts';
import type { JobContext } from '../context.ts';
import { checkCommit } from './check-commit.ts';

/** Each run repeats the checks, so where more proofs than this really fail, the rest are taken to fail too. */
const CONFIRMED_ALONE = 10;

/** What a commit shows of some commands. Those that are in neither list have passed. */
export interface Failures {
  failed: CheckResult[];
  /** They could not be run, or failed where the checks that may build what they use had failed. */
  unknown: string[];
  /** The setup command or the check that failed. */
  obstacle?: string;
}

/** Runs commands on a commit of the base, after the checks. */
export function failuresOnBase(context: JobContext, sha: string, commands: string[]): Promise<Failures> {
  // That commit is the base to a command which compares with the base.
  const spec = { ...context.spec, job: { ...context.spec.job, base: sha } };
  return failuresAt({ ...context, spec }, sha, commands);
}

/** One command may leave what makes the next fail, so a failure counts only once it was the first to run in a reset room. */
async function failuresAt(context: JobContext, sha: string, commands: string[]): Promise<Failures> {
  const failed: CheckResult[] = [];
  let left = commands;
  while (left.length > 0) {
    const trial = { sha, proofs: [], standing: left, evenIfRed: true };
    const { pass, checks, standing } = await checkCommit(context, trial);
    const failing = standing?.filter((result) => !result.pass);
    if (!pass || !failing) {
      const obstacle = checks.find((check) => !check.pass)?.command;
      return { failed, unknown: failing?.map(({ command }) => command) ?? left, obstacle };
    }
    const confirmed = failing.filter(({ command }) => command === left[0] || failed.length >= CONFIRMED_ALONE);
    failed.push(...confirmed);
    left = failing.filter((result) => !confirmed.includes(result)).map(({ command }) => command);
  }
  return { failed, unknown: [] };
}

/** The same, where a failure must also come again in each of `limits.check_reruns`. A rerun that shows nothing clears none. */
export async function steadyFailuresOnBase(context: JobContext, sha: string, commands: string[]): Promise<Failures> {
  const first = await failuresOnBase(context, sha, commands);
  let { failed } = first;
  for (let rerun = 0; failed.length > 0 && rerun < context.spec.config.limits.check_reruns; rerun++) {
    const again = await failuresOnBase(context, sha, commandsOf(failed));
    failed = failed.filter(({ command }) => !passedIn(again, command));
  }
  return { ...first, failed };
}

export function passedIn({ failed, unknown }: Failures, command: string): boolean {
  return !unknown.includes(command) && !commandsOf(failed).includes(command);
}

export function commandsOf(some: Array<{ command: string }>): string[] {
  return some.map(({ command }) => command);
}

/** Which failures of standing proofs are a change's own: those that its base has not, and that it does not supersede. */
export async function judgeStanding(
  context: JobContext,
  { sha, base }: { sha: string; base: string },
  proofs: StandingProof[],
  results: CheckResult[],
): Promise<{ checks: CheckResult[] } & Pick<Diff, 'superseded' | 'brokenOnBase'>> {
  const named = results.map((result) => ({
    ...result,
    of: proofs.find(({ command }) => command === result.command)?.tasks ?? [],
  }));
  const suspects = named.filter(({ pass }) => !pass);
  if (suspects.length === 0) return { checks: named };
  context.log.heading("a finished task's proof failed, so it is run alone, and on the base too");
  const alone = await failuresAt(context, sha, commandsOf(suspects));
  const failed = suspects.filter(({ command }) => !passedIn(alone, command));
  const checks = named.filter((result) => !failed.includes(result)).map((result) => ({ ...result, pass: true }));
  const onBase = await failuresOnBase(context, base, commandsOf(failed));

  const claims = labelledLines('SUPERSEDES', context.spec.done?.said ?? '');
  const superseded: Supersession[] = [];
  for (const result of failed.filter(({ command }) => !commandsOf(onBase.failed).includes(command))) {
    const why = claims.findLast((claim) => result.of.some((task) => namesTask(claim, task)));
    if (why !== undefined) superseded.push({ command: result.command, tasks: result.of, why });
    else if (passedIn(onBase, result.command)) {
      checks.push(result);
      const told = `The proof of ${someOf(result.of)}, which has merged, passes on the base and fails on this change`;
      context.log.write(`\n${told}:\n$ ${result.command}\n${result.output}\n`);
    }
  }
  return {
    checks,
    ...(superseded.length > 0 && { superseded }),
    ...(failed.some(({ command }) => !passedIn(onBase, command)) && { brokenOnBase: true }),
  };
}

/** A claim opens with one id or a list of them. A task that only its reason mentions is not meant. */
function namesTask(claim: string, task: string): boolean {
  const ids = /^\S+(?:(?:(?<=,)|\s+and)\s+\S+)*/.exec(claim)?.[0] ?? '';
  return ids.split(/[\s,]+/).some((id) => id.replace(/^[`*]+|[`*:;.]+$/g, '').toLowerCase() === task.toLowerCase());
}
