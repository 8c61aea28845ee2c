import { join } from 'node:path';
import { tempDir } from '../../support/temp.ts';
import type { Site } from '../hosted-contract.ts';
import { fakeServer } from './fake-server.ts';
import type { Viewer } from './github-graphql.ts';
import { githubRoutes } from './github-rest.ts';
import { GithubState } from './github-state.ts';

const TOKENS = {
  owner: 'made-up-token-of-the-owner',
  reader: 'made-up-token-of-a-reader',
  fineGrained: 'made-up-fine-grained-token',
  app: 'made-up-token-of-an-app',
  noScopes: 'made-up-token-with-no-scopes',
  wrongScopes: 'made-up-token-for-gists',
} satisfies Record<Viewer, string>;

export type FakeGithub = Awaited<ReturnType<typeof fakeGithub>>;

/** GitHub on loopback: its API and git over HTTP, for the empty repository owner/repo. It stops with the test. */
export async function fakeGithub(bare?: string) {
  const state = new GithubState(bare ?? join(tempDir(), 'repo.git'));
  if (!bare) state.git('init', '--quiet', '--bare', '--template=', '--initial-branch=main');
  const routes = githubRoutes(state);
  const server = await fakeServer({
    bare: state.bare,
    gitPath: '/owner/repo.git',
    mayPush: (token) => token === TOKENS.owner || token === TOKENS.app,
    onPush: () => state.forgetRefs(),
    lineOf(method, url, body) {
      const operation = url === '/api/graphql' && /(?:query|mutation) (\w+)/.exec(body.toString())?.[1];
      return `${method} ${operation || url.replace('/api/v3/repos/owner/repo', '')}`;
    },
    answer(url, init, token) {
      const viewer = (Object.keys(TOKENS) as Viewer[]).find((one) => TOKENS[one] === token);
      return viewer
        ? routes.request(url, init, { viewer })
        : Response.json({ message: 'Bad credentials' }, { status: 401 });
    },
  });
  const tokens = { ...TOKENS, expired: 'made-up-expired-token' };
  return { kind: 'github' as const, ...server, tokens, state, site: siteOf(state) };
}

function siteOf(state: GithubState): Site {
  return {
    report(sha, name, result) {
      const word = result === 'pending' ? 'IN_PROGRESS' : result.toUpperCase();
      const suite = state.suites.find((each) => each.sha === sha && each.workflow === name);
      if (suite) state.progress(suite, { [name]: word });
      else
        state.run(
          sha,
          { [name]: word },
          { workflow: name, event: sha === state.tip('main') ? 'push' : 'pull_request' },
        );
    },
    protect: (rule) => Object.assign(state.protection, rule),
    review(number, login, says, body) {
      const opinion = says === 'approve' ? 'APPROVED' : 'CHANGES_REQUESTED';
      const pull = state.pull(number);
      const more = { commit_id: state.head(pull), onLine: says === 'object' ? 'Here' : undefined };
      pull.reviews.push({ id: state.id(), login, writer: login === 'writer', state: opinion, body, ...more });
    },
    comment: (number, login, body) => state.comment(number, login, body),
    comments: (number) => state.pull(number).comments?.map(({ body }) => body) ?? [],
    open: (branch, title) => state.open({ branch, title }).number,
    openFromFork: (branch, title) => state.open({ branch, title, fork: true, fixedHead: state.tip('main') }).number,
    label: (number, name) => state.pull(number).labels.push(name),
    makeDraft: (number) => (state.pull(number).draft = true),
    close: (number) => state.end(state.pull(number), 'CLOSED'),
    retarget: (number, base) => (state.pull(number).base = base),
    mergeByHand: (number) => state.squash(state.pull(number)),
    forbidSquash: () => (state.settings.squash = false),
    text: (number) => state.pull(number),
    statuses: (sha) =>
      Object.fromEntries(state.latestStatuses(sha).map((each) => [each.context, each.state.toLowerCase()])),
  };
}
