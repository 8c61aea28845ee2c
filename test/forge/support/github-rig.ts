import { GITHUB } from '../../../src/forge/github/descriptor.ts';
import { findAddress } from '../../../src/forge/hosted/address.ts';
import { createApi } from '../../../src/forge/hosted/api.ts';
import { githubForge } from '../../../src/forge/github/forge.ts';
import type { HostingConfig } from '../../../src/config/forge.ts';
import type { TrackedChange } from '../../../src/model/forge.ts';
import { fakeGithub, type FakeGithub } from './fake-github.ts';

interface Options {
  token?: keyof FakeGithub['tokens'];
  ci?: HostingConfig['ci'];
  deadline?: number;
}

/** The adapter and a fake GitHub that has one open, tracked pull request. There is no checkout, so nothing is pushed. */
export async function githubWithPull({ token = 'owner', ci = 'auto', deadline }: Options = {}) {
  const github = await fakeGithub();
  github.state.jobsStart = true;
  const { state } = github;
  const tree = state.git('mktree')!;
  const commit = (branch: string, ...parents: string[]) => {
    const sha = state.git('commit-tree', tree, '-m', branch, ...parents.flatMap((parent) => ['-p', parent]))!;
    state.git('update-ref', `refs/heads/${branch}`, sha);
    state.forgetRefs();
    return sha;
  };
  const base = commit('main');
  const branch = 'orchestrator/T1';
  const head = commit(branch, base);
  const pull = state.open({ branch, title: 'T1: Do it' });

  const address = findAddress(GITHUB, {}, { name: 'origin', url: github.url });
  const api = createApi(address, { value: github.tokens[token], source: 'GITHUB_TOKEN' }, deadline);
  const forge = githubForge({ api, checkout: { root: state.bare }, ci });
  const observe = (tracked: TrackedChange[] = [{ number: 1, branch, since: base }]) =>
    forge.observe({ base: 'main', tracked });
  return {
    ...github,
    forge,
    base,
    head,
    pull,
    commit,
    observe,
    seen: async () => (await observe()).pulls[0]!,
    ci: async () => (await observe()).pulls[0]!.ci,
    merge: (body = 'Why') => forge.merge({ number: 1, branch, head, base: 'main', baseSha: base, title: 'T1', body }),
  };
}
