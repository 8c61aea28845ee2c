import { contains } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import type { ProofResult, StandingProof } from '../../model/done.ts';
import type { Outcome } from '../../model/job.ts';
import { short, tail } from '../../model/text/text.ts';
import { runOnBase } from '../checkout/standing-proofs.ts';
import { failure, type JobContext } from '../context.ts';

/** Runs every standing proof on the base, and finds the commit that broke each one that fails. */
export async function prove(context: JobContext, sha: string): Promise<Outcome> {
  const proofs = context.spec.done?.proofs ?? [];
  let failing = await failuresAt(context, sha, proofs, true);
  const fails = ({ command }: StandingProof): boolean => failing.has(command);
  for (let rerun = 0; failing.size > 0 && rerun < context.spec.config.limits.check_reruns; rerun++)
    failing = await failuresAt(context, sha, proofs.filter(fails), true);

  const causes = new Map<string, Partial<ProofResult>>();
  const fresh = proofs.filter((proof) => fails(proof) && !proof.broken);
  for (const since of new Set(fresh.map((proof) => proof.since))) {
    const group = fresh.filter((proof) => proof.since === since);
    const known = since !== undefined && (await contains(context.root, sha, since).catch(() => false));
    const failedThen = known && since !== sha ? await failuresAt(context, since, group) : failing;
    // One that passed in its change, and whose merge cannot be found, gets the benefit of the doubt.
    for (const { command, held, merged_at } of group)
      if (failedThen.has(command) && !held && (known || merged_at === undefined))
        causes.set(command, { result: 'never-held' });
    const brokenSince = group.filter(({ command }) => !failedThen.has(command));
    if (brokenSince.length === 0) continue;
    const commits = await git(context.root, ['rev-list', '--first-parent', '--reverse', `${since}..${sha}`]);
    for (const [command, by] of await bisect(context, commits.split('\n'), brokenSince)) causes.set(command, { by });
  }
  return {
    kind: 'proved',
    proofs: proofs.map(({ command }): ProofResult => {
      const output = failing.get(command);
      return output === undefined
        ? { command, result: 'holds' }
        : { command, result: 'broken', output, ...causes.get(command) };
    }),
  };
}

/** The first of `commits` on which each proof fails, given that all hold before the first and fail on the last. */
async function bisect(
  context: JobContext,
  commits: string[],
  proofs: StandingProof[],
): Promise<Array<[string, string]>> {
  const half = Math.floor(commits.length / 2);
  if (half === 0 || proofs.length === 0) return proofs.map(({ command }) => [command, commits[0] ?? '']);
  const failing = await failuresAt(context, commits[half - 1] ?? '', proofs);
  const [early, late] = [true, false].map((fails) => proofs.filter(({ command }) => failing.has(command) === fails));
  return [
    ...(await bisect(context, commits.slice(0, half), early ?? [])),
    ...(await bisect(context, commits.slice(half), late ?? [])),
  ];
}

/** Each failing command with its output. Where `setup` fails, or the checks that `mustPass`, nothing is known of a proof. */
async function failuresAt(
  context: JobContext,
  sha: string,
  proofs: StandingProof[],
  mustPass = false,
): Promise<Map<string, string>> {
  const { pass, checks, standing } = await runOnBase(
    context,
    sha,
    proofs.map(({ command }) => command),
  );
  const failed = standing?.filter((result) => !result.pass);
  if (!failed || (mustPass && !pass && failed.length > 0))
    throw failure(`${checks.find((check) => !check.pass)?.command} fails at ${short(sha)}`);
  return new Map(failed.map(({ command, output = '' }) => [command, tail(output, 1500)]));
}
