import { changedPaths, contains } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import type { ProofResult, StandingProof } from '../../model/done.ts';
import { messageOf } from '../../model/errors.ts';
import type { Outcome } from '../../model/job.ts';
import { short, tail } from '../../model/text/text.ts';
import {
  commandsOf,
  type Failures,
  failuresOnBase,
  passedIn,
  steadyFailuresOnBase,
} from '../checkout/standing-proofs.ts';
import { failure, type JobContext } from '../context.ts';

/** How many commits that show nothing are stepped over, before the search for a proof's cause is given up. */
const SKIPS = 6;

type RunAt = (sha: string, commands: string[]) => Promise<Failures>;

/** Runs every standing proof on the base, and finds the commit that broke each one that fails. */
export async function prove(context: JobContext, sha: string): Promise<Outcome> {
  const proofs = context.spec.done?.proofs ?? [];
  const began = performance.now();
  const { failed, unknown, obstacle } = await steadyFailuresOnBase(context, sha, commandsOf(proofs));
  if (unknown.length > 0 && failed.length === 0) throw failure(`${obstacle} fails at ${short(sha)}`);

  const outputs = new Map(failed.map(({ command, output = '' }) => [command, tail(output, 1500)]));
  const fresh = proofs.filter(({ command, broken }) => outputs.has(command) && !broken);
  const causes = await causesOf(context.root, sha, fresh, runInHistory(context, began));
  const results: ProofResult[] = [];
  for (const { command, untraced } of proofs.filter((proof) => !unknown.includes(proof.command))) {
    const output = outputs.get(command);
    const files = untraced && (await filesOf(context.root, untraced));
    results.push({ command, result: output === undefined ? 'holds' : 'broken', output, files, ...causes.get(command) });
  }
  return { kind: 'proved', proofs: results };
}

/** An old commit that cannot be run shows nothing, nor does one that there is no time for. Neither may cost the tip's result. */
function runInHistory(context: JobContext, began: number): RunAt {
  const lastStart = began + context.spec.config.limits.job_timeout - 2 * (performance.now() - began);
  return async (sha, commands) => {
    try {
      if (performance.now() < lastStart) return await failuresOnBase(context, sha, commands);
    } catch (error) {
      context.signal.throwIfAborted();
      context.log.heading(`${short(sha)} is skipped: ${messageOf(error)}`);
    }
    return { failed: [], unknown: commands };
  };
}

async function causesOf(
  root: string,
  sha: string,
  proofs: StandingProof[],
  runAt: RunAt,
): Promise<Map<string, Partial<ProofResult>>> {
  const causes = new Map<string, Partial<ProofResult>>();
  for (const since of new Set(proofs.map((proof) => proof.since))) {
    const group = proofs.filter((proof) => proof.since === since);
    const known = since !== undefined && (await contains(root, sha, since).catch(() => false));
    const then = known && since !== sha ? await runAt(since, commandsOf(group)) : undefined;
    const failedThen = new Set(commandsOf(then?.failed ?? group));
    // One that passed in its change, and whose merge cannot be found, gets the benefit of the doubt.
    for (const { command, held, merged_at } of group)
      if (failedThen.has(command) && !held && (known || merged_at === undefined))
        causes.set(command, { result: 'never-held' });
    if (!then) continue;
    const commits = (await git(root, ['rev-list', '--first-parent', '--reverse', `${since}..${sha}`])).split('\n');
    const passed = commandsOf(group).filter((command) => passedIn(then, command));
    const found = [...(await bisect(runAt, commits, passed)), ...(await bisect(runAt, commits, then.unknown, false))];
    for (const [command, by] of found) causes.set(command, { by });
  }
  return causes;
}

/**
 * The commit that broke each command, which fails on the last of `commits`. A commit is named only if the command was
 * seen to pass on the one before it. `heldBefore` says that of the first.
 */
export async function bisect(
  runAt: RunAt,
  commits: string[],
  commands: string[],
  heldBefore = true,
  skipped: string[] = [],
): Promise<Array<[string, string]>> {
  if (commands.length === 0 || skipped.length > SKIPS) return [];
  if (commits.length === 1) return heldBefore ? commands.map((command) => [command, commits[0] ?? '']) : [];
  const untried = commits.slice(0, -1).filter((commit) => !skipped.includes(commit));
  // Today's setup is likelier to work on a newer commit.
  const newer = commits.slice(commits.findLastIndex((commit) => skipped.includes(commit)) + 1, -1);
  const among = newer.length > 0 ? newer : untried;
  const middle = among[Math.floor((among.length - 1) / 2)];
  if (middle === undefined) return [];
  const there = await runAt(middle, commands);
  const passed = commands.filter((command) => passedIn(there, command));
  const after = commits.indexOf(middle) + 1;
  return [
    ...(await bisect(runAt, commits.slice(0, after), commandsOf(there.failed), heldBefore, skipped)),
    ...(await bisect(runAt, commits.slice(after), passed, true, skipped)),
    ...(await bisect(runAt, commits, there.unknown, heldBefore, [...skipped, middle])),
  ];
}

/** What these merges changed. One that history has lost changed nothing. */
async function filesOf(root: string, merges: string[]): Promise<string[]> {
  const files: string[] = [];
  for (const merge of merges) files.push(...(await changedPaths(root, `${merge}^`, merge).catch(() => [])));
  return [...new Set(files)];
}
