import * as z from 'zod';
import { answered, fullName, ifMissing } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { assertUsable, missingBase, ownerFault } from '../hosted/repository.ts';
import { accessLevel, DEVELOPER, MAINTAINER } from './members.ts';
import { PROJECT } from './rest.ts';

const role = z.object({ access_level: z.number() }).nullish();

export type Project = z.infer<typeof projectSchema>;
const projectSchema = z.object({
  path_with_namespace: z.string(),
  archived: z.boolean(),
  merge_requests_access_level: z.string(),
  issues_access_level: z.string(),
  merge_method: z.string(),
  squash_option: z.string(),
  only_allow_merge_if_pipeline_succeeds: z.boolean().nullish(),
  only_allow_merge_if_all_discussions_are_resolved: z.boolean().nullish(),
  merge_trains_enabled: z.boolean().nullish(),
  ci_config_path: z.string().nullish(),
  auto_devops_enabled: z.boolean().nullish(),
  permissions: z.object({ project_access: role, group_access: role }),
});

type Branch = z.infer<typeof branchSchema>;
const branchSchema = z.object({
  commit: z.object({ id: z.string().regex(/^[0-9a-f]{40,64}$/) }),
  protected: z.boolean(),
  developers_can_merge: z.boolean(),
  can_push: z.boolean(),
});

type AccessToken = z.infer<typeof tokenSchema>;
const tokenSchema = z.object({
  scopes: z.array(z.string()),
  granular: z.boolean().optional(),
  expires_at: z.string().nullish(),
});

export async function readProject(api: Api): Promise<Project> {
  return (await api.send(`GET ${PROJECT}`, {}, projectSchema)).data;
}

/** The project, if changes could merge there. */
export async function usableProject(api: Api): Promise<Project> {
  const project = await readProject(api);
  const [name, path] = [fullName(api.address), project.path_with_namespace];
  // Its old path can still be read, but takes no write.
  if (path.toLowerCase() !== name.toLowerCase())
    throw ownerFault(`${name} has moved to ${path}. Correct the remote's URL, or forge.repo.`);
  if (project.merge_requests_access_level === 'disabled')
    throw ownerFault(`Merge requests are turned off for ${name}. Allow them under Settings > General > Visibility.`);
  const token = await readToken(api);
  const mayWrite = !token || token.granular === true || token.scopes.includes('api');
  assertUsable(api, {
    archived: project.archived,
    canPush: mayWrite && (await ownLevel(api, project)) >= DEVELOPER,
    canSquash: project.squash_option !== 'never',
    squashSetting: 'under Settings > Merge requests > Squash commits when merging',
  });
  return project;
}

/** Undefined for a token that cannot describe itself, such as one from OAuth. */
export async function readToken(api: Api): Promise<AccessToken | undefined> {
  try {
    return (await api.send('GET /personal_access_tokens/self', {}, tokenSchema)).data;
  } catch (error) {
    if (answered(error, 400, 401, 403, 404)) return undefined;
    throw error;
  }
}

/** The project's own answer leaves out administrators, and roles that come from a group that it is shared with. */
export async function ownLevel(api: Api, { permissions }: Project, enough: number = DEVELOPER): Promise<number> {
  const shown = Math.max(permissions.project_access?.access_level ?? 0, permissions.group_access?.access_level ?? 0);
  if (shown >= enough) return shown;
  const { data } = await api.send('GET /user', {}, z.object({ id: z.number(), is_admin: z.boolean().optional() }));
  return data.is_admin ? MAINTAINER : accessLevel(api, data.id);
}

export async function readBranch(api: Api, branch: string): Promise<Branch | undefined> {
  return (await api.send(`GET ${PROJECT}/repository/branches/{branch}`, { branch }, branchSchema).catch(ifMissing))
    ?.data;
}

export async function tipOf(api: Api, base: string): Promise<string> {
  const branch = await readBranch(api, base);
  if (!branch) throw missingBase(api, base);
  return branch.commit.id;
}

/** Both of the other methods only merge a branch that contains its target. */
export function wantsUpToDate({ merge_method }: Project): boolean {
  return merge_method !== 'merge';
}
