import * as z from 'zod';
import { answered } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import type { Requirement } from '../hosted/ci.ts';
import type { Problem } from './graphql.ts';
import { everyPage } from './pages.ts';
import type { BaseRef } from './replies.ts';

/** What the base asks of a pull request. Rulesets and classic branch protection are separate, and both apply. */
export interface Rules {
  required: Requirement[];
  approvals: number;
  /** Only as far as GraphQL shows it. The rest is learned from a refused merge. */
  upToDate?: boolean;
  /** What GraphQL did not show, and so may ask for more. */
  hidden: Array<'rulesets' | 'protection'>;
}

/** How a private repository on the free plan says that it can have no rules. */
export const UPGRADE: RegExp = /^Upgrade to GitHub Pro/;

const ruleSchema = z.object({
  type: z.string(),
  parameters: z
    .object({
      required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.number().nullish() })),
      required_approving_review_count: z.number(),
      strict_required_status_checks_policy: z.boolean(),
    })
    .partial()
    .nullish(),
});

const checksSchema = z.object({
  contexts: z.array(z.string()).default([]),
  checks: z.array(z.object({ context: z.string() })).default([]),
});
const branchSchema = z.object({
  protection: z.object({ required_status_checks: checksSchema.nullish() }).nullish(),
});

export function rulesShown(ref: BaseRef, isAdmin: boolean, problems: Problem[]): Rules {
  const classic = [ref.refUpdateRule, ref.branchProtectionRule].flatMap((rule) => rule ?? []);
  const rules = ref.rules?.nodes.flatMap(({ parameters }) => parameters ?? []) ?? [];
  // No protection and protection that may not be seen are both null. Only a whole answer to an administrator tells.
  const erred = problems.some(({ path }) => path?.includes('ref'));
  const isUnprotected = isAdmin && !erred && ref.branchProtectionRule === null && Boolean(ref.rules);

  const hidden: Rules['hidden'] = [];
  if (!ref.rules) hidden.push('rulesets');
  if (classic.length === 0 && !isUnprotected) hidden.push('protection');
  return {
    required: [
      ...classic.flatMap((rule) => rule.requiredStatusCheckContexts ?? []).map((name) => ({ name })),
      ...rules
        .flatMap((rule) => rule.requiredStatusChecks ?? [])
        .map(({ context, integrationId }) => ({ name: context, app: integrationId ?? undefined })),
    ],
    approvals: Math.max(0, ...rules.map((rule) => rule.requiredApprovingReviewCount ?? 0)),
    upToDate:
      classic.some((rule) => rule.requiresStrictStatusChecks) ||
      rules.some((rule) => rule.strictRequiredStatusChecksPolicy),
    hidden: problems.some(({ message }) => UPGRADE.test(message)) ? [] : hidden,
  };
}

/** Asks REST for what is hidden. Neither route needs an administrator. */
export async function wholeRules(api: Api, branch: string, { required, approvals, hidden }: Rules): Promise<Rules> {
  const rules = hidden.includes('rulesets') ? await rulesets(api, branch) : [];
  const classic = hidden.includes('protection') ? await protectedChecks(api, branch) : [];
  return {
    required: [
      ...required,
      ...classic.map((name) => ({ name })),
      ...rules
        .flatMap(({ parameters }) => parameters?.required_status_checks ?? [])
        .map(({ context, integration_id }) => ({ name: context, app: integration_id ?? undefined })),
    ],
    approvals: Math.max(approvals, ...rules.map(({ parameters }) => parameters?.required_approving_review_count ?? 0)),
    hidden: [],
  };
}

export async function rulesets(api: Api, branch: string): Promise<Array<z.infer<typeof ruleSchema>>> {
  try {
    return await everyPage(api, 'GET /repos/{owner}/{repo}/rules/branches/{branch}', { branch }, ruleSchema);
  } catch (error) {
    // The repository has just been read, so a 404 is from a server that predates rulesets.
    if (answered(error, 404) || isFreePlan(error)) return [];
    throw error;
  }
}

async function protectedChecks(api: Api, branch: string): Promise<string[]> {
  try {
    const { data } = await api.send('GET /repos/{owner}/{repo}/branches/{branch}', { branch }, branchSchema);
    const { contexts = [], checks = [] } = data.protection?.required_status_checks ?? {};
    return [...contexts, ...checks.map(({ context }) => context)];
  } catch (error) {
    if (isFreePlan(error)) return [];
    throw error;
  }
}

function isFreePlan(error: unknown): boolean {
  return answered(error, 403) && UPGRADE.test(error.said);
}
