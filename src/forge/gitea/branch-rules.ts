import * as z from 'zod';
import type { BranchRules } from '../branch-rules.ts';
import { ifMissing, ifMissingOrForbidden } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { globPattern } from './checks.ts';
import { REPO } from './reads.ts';

const branchSchema = z.object({
  protected: z.boolean(),
  user_can_merge: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
});
const ruleSchema = z.object({
  rule_name: z.string(),
  require_signed_commits: z.boolean(),
  block_on_outdated_branch: z.boolean(),
});

/** Anyone may read a branch's checks and approvals, and only an administrator the rest. */
export async function branchRules(api: Api, branch: string): Promise<BranchRules> {
  const shown = (await api.send(`GET ${REPO}/branches/{branch}`, { branch }, branchSchema).catch(ifMissing))?.data;
  const all = await api.send(`GET ${REPO}/branch_protections`, {}, z.array(ruleSchema)).catch(ifMissingOrForbidden);
  // They come in order of priority, and only the first that matches applies.
  const rule = all?.data.find(({ rule_name }) => matches(rule_name, branch));
  return {
    checks: shown?.enable_status_check ? (shown.status_check_contexts ?? []) : [],
    approvals: shown?.required_approvals ?? 0,
    signatures: rule?.require_signed_commits ?? false,
    linearHistory: false,
    upToDate: rule?.block_on_outdated_branch ?? false,
    queue: false,
    closedToToken: shown?.protected === true && !shown.user_can_merge,
    partial: shown?.protected === true && !all,
  };
}

/** In a branch's pattern only `**` crosses a slash. */
function matches(pattern: string, branch: string): boolean {
  const sameDepth = pattern.includes('**') || pattern.split('/').length === branch.split('/').length;
  return sameDepth && globPattern(pattern).test(branch);
}
