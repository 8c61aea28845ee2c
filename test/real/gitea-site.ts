import type { Site } from '../forge/hosted-contract.ts';
import type { GiteaServer, User } from './gitea-server.ts';

let repositories = 0;

/** A new, empty repository, and the things that people do to it. */
export async function giteaRepository({ origin, tokens, call }: GiteaServer) {
  const name = `repo${++repositories}`;
  await call('owner', 'POST', '/user/repos', { name, default_branch: 'main' });
  const as = (user: User, method: string, path: string, body?: unknown) =>
    call(user, method, `/repos/owner/${name}${path}`, body);
  const owner = (method: string, path: string, body?: unknown) => as('owner', method, path, body);
  await owner('PUT', '/collaborators/writer', { permission: 'write' });

  const site: Site = {
    report: (sha, context, state) =>
      owner('POST', `/statuses/${sha}`, { context, state, description: `It is ${state}` }),
    protect: ({ checks = [], approvals = 0 }) =>
      owner('POST', '/branch_protections', {
        rule_name: 'main',
        enable_push: true,
        enable_status_check: checks.length > 0,
        status_check_contexts: checks,
        required_approvals: approvals,
      }),
    review: (number, user, says, body) =>
      as(user, 'POST', `/pulls/${number}/reviews`, {
        event: says === 'approve' ? 'APPROVED' : 'REQUEST_CHANGES',
        body,
        comments: says === 'object' ? [{ path: 'T1.txt', new_position: 1, body: 'Here' }] : [],
      }),
    comment: (number, user, body) => as(user, 'POST', `/issues/${number}/comments`, { body }),
    comments: async (number) => (await owner('GET', `/issues/${number}/comments`)).map(({ body }) => body),
    open: async (head, title) => (await as('writer', 'POST', '/pulls', { head, base: 'main', title })).number,
    async openFromFork(branch, title) {
      await as('stranger', 'POST', '/forks', {});
      const file = { content: btoa('theirs'), new_branch: branch };
      await call('stranger', 'POST', `/repos/stranger/${name}/contents/theirs.txt`, file);
      return (await as('stranger', 'POST', '/pulls', { head: `stranger:${branch}`, base: 'main', title })).number;
    },
    async label(number, label) {
      const { id } = await owner('POST', '/labels', { name: label, color: '#000000' });
      await owner('POST', `/issues/${number}/labels`, { labels: [id] });
    },
    makeDraft: async (number) =>
      owner('PATCH', `/pulls/${number}`, { title: `WIP: ${(await site.text(number)).title}` }),
    close: (number) => owner('PATCH', `/pulls/${number}`, { state: 'closed' }),
    retarget: (number, base) => owner('PATCH', `/pulls/${number}`, { base }),
    mergeByHand: (number) => owner('POST', `/pulls/${number}/merge`, { Do: 'squash' }),
    forbidSquash: () => owner('PATCH', '', { has_pull_requests: true, allow_squash_merge: false }),
    text: (number) => owner('GET', `/pulls/${number}`),
    async statuses(sha) {
      const { statuses } = await owner('GET', `/commits/${sha}/status`);
      return Object.fromEntries((statuses ?? []).map((each: Record<string, string>) => [each.context, each.status]));
    },
  };
  const url = `${origin}/owner/${name}.git`;
  const forOthers = { reader: tokens.stranger, expired: '0'.repeat(40) };
  return { kind: 'gitea' as const, url, tokens: { owner: tokens.owner, ...forOthers }, site, as };
}
