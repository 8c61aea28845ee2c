import * as z from 'zod';
import type { BranchRules } from '../branch-rules.ts';
import type { Api } from '../hosted/api.ts';
import { attempt } from './graphql.ts';
import { PROTECTION } from './queries.ts';
import { rulesets } from './rules.ts';

const protection = z
  .object({
    requiredStatusCheckContexts: z.array(z.string()).nullable(),
    requiredApprovingReviewCount: z.number().nullable(),
    requiresLinearHistory: z.boolean(),
    signatures: z.boolean(),
    requiresStrictStatusChecks: z.boolean().optional(),
  })
  .nullable();

const reply = z.object({
  repository: z.object({
    mergeQueue: z.object({}).nullable(),
    ref: z.object({ refUpdateRule: protection, branchProtectionRule: protection }).nullable(),
  }),
});

/** Rulesets and classic protection together. */
export async function branchRules(api: Api, branch: string): Promise<BranchRules> {
  const { owner, repo } = api.address;
  // A field that the token may not see is null, and the rest still tells.
  const { data } = await attempt(api, PROTECTION, { owner, repo, branch, ref: `refs/heads/${branch}` });
  const repository = reply.safeParse(data).data?.repository;
  const { refUpdateRule, branchProtectionRule } = repository?.ref ?? {};
  const classic = [refUpdateRule, branchProtectionRule].flatMap((rule) => rule ?? []);
  const rules = await rulesets(api, branch);
  const has = (wanted: string): boolean => rules.some(({ type }) => type === wanted);
  const parameters = rules.flatMap((rule) => rule.parameters ?? []);
  return {
    checks: [
      ...classic.flatMap((rule) => rule.requiredStatusCheckContexts ?? []),
      ...parameters.flatMap((rule) => rule.required_status_checks ?? []).map(({ context }) => context),
    ],
    approvals: Math.max(
      0,
      ...classic.map((rule) => rule.requiredApprovingReviewCount ?? 0),
      ...parameters.map((rule) => rule.required_approving_review_count ?? 0),
    ),
    signatures: has('required_signatures') || classic.some((rule) => rule.signatures),
    linearHistory: has('required_linear_history') || classic.some((rule) => rule.requiresLinearHistory),
    upToDate:
      parameters.some((rule) => rule.strict_required_status_checks_policy) ||
      classic.some((rule) => rule.requiresStrictStatusChecks),
    queue: has('merge_queue') || Boolean(repository?.mergeQueue),
    partial: !repository || Boolean(refUpdateRule && !branchProtectionRule),
  };
}
