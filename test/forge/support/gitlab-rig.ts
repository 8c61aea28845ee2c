import type { HostingConfig } from '../../../src/config/forge.ts';
import { GITLAB } from '../../../src/forge/gitlab/descriptor.ts';
import { gitlabForge } from '../../../src/forge/gitlab/forge.ts';
import { findAddress } from '../../../src/forge/hosted/address.ts';
import { createApi } from '../../../src/forge/hosted/api.ts';
import type { ForgeQuery } from '../../../src/model/forge.ts';
import { fakeGitlab, type TokenName } from './fake-gitlab.ts';

/** The adapter and a fake GitLab that has one open, tracked merge request. Its checkout is the bare repository itself. */
export async function gitlabWithMr({
  token = 'owner',
  ci = 'auto',
}: { token?: TokenName; ci?: HostingConfig['ci'] } = {}) {
  const gitlab = await fakeGitlab();
  const { state } = gitlab;
  const tree = state.git('mktree')!;
  const commit = (branch: string, ...parents: string[]) => {
    const sha = state.git('commit-tree', tree, '-m', branch, ...parents.flatMap((parent) => ['-p', parent]))!;
    state.git('update-ref', `refs/heads/${branch}`, sha);
    state.refresh();
    return sha;
  };
  const base = commit('main');
  const branch = 'orchestrator/T1';
  const head = commit(branch, base);
  const mr = state.open(branch, 'T1: Do it');

  const address = findAddress(GITLAB, {}, { name: 'origin', url: gitlab.url });
  const api = createApi(address, { value: gitlab.tokens[token], source: 'GITLAB_TOKEN' });
  const forge = gitlabForge({ api, checkout: { root: state.bare }, ci });
  const observe = (more: Partial<ForgeQuery> = {}) =>
    forge.observe({ base: 'main', tracked: [{ number: 1, branch, since: base }], ...more });
  const seen = async () => (await observe()).pulls[0]!;
  return {
    ...gitlab,
    forge,
    base,
    branch,
    head,
    mr,
    commit,
    observe,
    seen,
    ci: async () => (await seen()).ci,
    merge: (baseSha = base) =>
      forge.merge({ number: 1, branch, head, base: 'main', baseSha, title: 'T1', body: 'Why' }),
  };
}
