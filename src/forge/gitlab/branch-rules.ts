import * as z from 'zod';
import { DAY } from '../../model/time.ts';
import type { BranchRules } from '../branch-rules.ts';
import { ifMissingOrForbidden } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { MAINTAINER } from './members.ts';
import { ownLevel, type Project, readBranch, readProject, readToken, wantsUpToDate } from './project.ts';
import { everyPage, PROJECT } from './rest.ts';

const EXPIRY_NOTICE = 14 * DAY;

const grantSchema = z.object({
  access_level: z.number().nullish(),
  user_id: z.number().nullish(),
  group_id: z.number().nullish(),
});
const protectionSchema = z.object({
  name: z.string(),
  push_access_levels: z.array(grantSchema),
  merge_access_levels: z.array(grantSchema),
});
const approvalSchema = z.object({
  approvals_required: z.number(),
  rule_type: z.string(),
  applies_to_all_protected_branches: z.boolean().optional(),
  protected_branches: z.array(z.object({ name: z.string() })).default([]),
});
const pushRuleSchema = z.object({ reject_unsigned_commits: z.boolean().nullish() }).nullable();

// Push rules and approval rules need a paid plan, and protected branches a Maintainer, so each may be refused.

/** GitLab's rules are about merges into a branch, but for the one on signatures. So a branch that does not exist has no other. */
export async function branchRules(api: Api, name: string): Promise<BranchRules> {
  const pushRule = await api.send(`GET ${PROJECT}/push_rule`, {}, pushRuleSchema).catch(ifMissingOrForbidden);
  const signatures = pushRule?.data?.reject_unsigned_commits === true;
  const none = { checks: [], approvals: 0, signatures, linearHistory: false, upToDate: false, queue: false };
  const branch = await readBranch(api, name);
  if (!branch) return none;

  const project = await readProject(api);
  const approvals = (
    await everyPage(api, `GET ${PROJECT}/approval_rules`, {}, approvalSchema).catch(ifMissingOrForbidden)
  )
    ?.filter(({ rule_type }) => rule_type !== 'report_approver')
    .filter(({ applies_to_all_protected_branches: all, protected_branches: some }) =>
      all ? branch.protected : some.length === 0 || some.some((one) => matches(one.name, name)),
    );
  const isOpen = !branch.protected || branch.developers_can_merge || branch.can_push;
  return {
    ...none,
    approvals: Math.max(0, ...(approvals ?? []).map((rule) => rule.approvals_required)),
    upToDate: wantsUpToDate(project),
    pipeline: project.only_allow_merge_if_pipeline_succeeds === true,
    pipelinesFrom: project.ci_config_path || (project.auto_devops_enabled ? 'Auto DevOps' : undefined),
    resolvedThreads: project.only_allow_merge_if_all_discussions_are_resolved === true,
    closedToToken: !isOpen && !(await mayMerge(api, project, name)),
    tokenExpires: await nearExpiry(api),
  };
}

async function mayMerge(api: Api, project: Project, branch: string): Promise<boolean> {
  const level = await ownLevel(api, project, MAINTAINER);
  const all = await everyPage(api, `GET ${PROJECT}/protected_branches`, {}, protectionSchema).catch(
    ifMissingOrForbidden,
  );
  const grants = (all ?? [])
    .filter(({ name }) => matches(name, branch))
    .flatMap((rule) => [...rule.merge_access_levels, ...rule.push_access_levels]);
  if (grants.length === 0) return level >= MAINTAINER;
  // Level 0 is nobody. A person or a group that is named may be the token's.
  return grants.some(({ access_level: least, user_id, group_id }) => user_id || group_id || (least && level >= least));
}

async function nearExpiry(api: Api): Promise<string | undefined> {
  const day = (await readToken(api))?.expires_at;
  return day && Date.parse(day) - Date.now() < EXPIRY_NOTICE ? day : undefined;
}

/** `*` is the only wildcard, and crosses slashes. */
function matches(pattern: string, branch: string): boolean {
  return new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`).test(branch);
}
