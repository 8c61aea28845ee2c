import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Options, project } from '../../support/project.ts';
import { tempDir } from '../../support/temp.ts';
import type { Site } from '../hosted-contract.ts';
import { fakeServer } from './fake-server.ts';
import { gitlabRoutes, type Viewer } from './gitlab-rest.ts';
import { GitlabState } from './gitlab-state.ts';

export const PROJECT_PATH = 'group/sub/app';

const VIEWERS = {
  owner: { login: 'owner', scopes: ['api'] },
  oauth: { login: 'owner' },
  readOnly: { login: 'owner', scopes: ['read_api', 'write_repository'] },
  developer: { login: 'writer', scopes: ['api'] },
  reader: { login: 'reader', scopes: ['api'] },
  bot: { login: 'project_7_bot_1a2b', scopes: ['api'] },
  expired: undefined,
} satisfies Record<string, Viewer | undefined>;

export type TokenName = keyof typeof VIEWERS;

const TOKENS = Object.fromEntries(Object.keys(VIEWERS).map((name) => [name, `made-up-token-${name}`])) as Record<
  TokenName,
  string
>;
const EXPIRED = { error: 'invalid_token', error_description: 'Token is expired.' };

/** GitLab on loopback, with one empty project in a subgroup. `folder` is where the site is served from. */
export async function fakeGitlab({ bare = '', folder = '' } = {}) {
  const state = new GitlabState(bare || join(tempDir(), 'repo.git'));
  if (!bare) state.git('init', '--quiet', '--bare', '--template=', '--initial-branch=main');
  const api = `${folder}/api/v4`;
  const routes = gitlabRoutes(state, PROJECT_PATH, (): string => server.url.replace(/\.git$/, ''));
  const server = await fakeServer({
    bare: state.bare,
    gitPath: `${folder}/${PROJECT_PATH}.git`,
    mayPush: (token) => token === TOKENS.owner || token === TOKENS.developer,
    onPush: () => state.refresh(),
    lineOf: (method, url) => `${method} ${url.replace(api, '').replace(/^\/projects\/[^/?]+/, '')}`,
    async answer(url, init, token) {
      if (!url.startsWith(`${api}/`)) return new Response('<html>Not found</html>', { status: 404 });
      const viewer = Object.entries(VIEWERS).find(([name]) => TOKENS[name as TokenName] === token)?.[1];
      const reply = viewer
        ? await routes.request(url.slice(api.length), init, viewer)
        : Response.json(EXPIRED, { status: 401 });
      await record(url.slice(folder.length), init, reply.clone());
      return reply;
    },
  });
  const named: string[] = [];
  return { kind: 'gitlab' as const, ...server, tokens: TOKENS, state, named, site: siteOf(state, named) };
}

/** A project whose remote is a fake GitLab that is served from a folder. */
export async function gitlabProject(options: Options = {}) {
  const p = project(options);
  const gitlab = await fakeGitlab({ bare: join(p.home, 'origin.git'), folder: '/gitlab' });
  p.configure({ forge: { kind: 'gitlab', url: `${gitlab.origin}/gitlab` } });
  p.git('remote', 'set-url', 'origin', gitlab.url);
  p.env.GITLAB_TOKEN = gitlab.tokens.owner;
  return { p, gitlab };
}

/** For test/forge/gitlab/check-description.mjs. */
async function record(url: string, { method, body }: { method: string; body?: Buffer }, reply: Response) {
  const file = process.env.GITLAB_TRAFFIC;
  if (!file) return;
  const answer: unknown = await reply.json().catch(() => undefined);
  const sent: unknown = body && JSON.parse(body.toString());
  appendFileSync(file, `${JSON.stringify({ method, url, sent, status: reply.status, answer })}\n`);
}

function siteOf(state: GitlabState, named: string[]): Site {
  return {
    report(sha, name, result) {
      const pipeline = state.pipelines.find((one) => one.sha === sha && one.source === 'push') ?? state.run(sha, {});
      state.setJobs(pipeline, { [name]: result === 'failure' ? 'failed' : result });
    },
    protect({ checks = [], approvals = 0 }) {
      named.push(...checks);
      state.settings.only_allow_merge_if_pipeline_succeeds = checks.some((name) => !name.startsWith('orchestrator/'));
      state.approvals = approvals;
    },
    review(iid, by, says, text) {
      if (says === 'object') state.note(state.mr(iid), by, 'Here', { line: 1 });
      state.note(state.mr(iid), by, text);
      state.review(state.mr(iid), by, says === 'approve' ? 'approved' : 'requested_changes');
    },
    comment: (iid, by, text) => state.comment(state.mr(iid), by, text),
    comments: (iid) => state.mr(iid).notes.flatMap(({ system, body }) => (system ? [] : body)),
    open: (branch, title) => state.open(branch, title).iid,
    openFromFork: (branch, title) => state.open(branch, title, { fork: true, author: 'outsider' }).iid,
    label: (iid, name) => state.mr(iid).labels.push(name),
    makeDraft: (iid) => (state.mr(iid).title = `Draft: ${state.mr(iid).title}`),
    close: (iid) => (state.mr(iid).state = 'closed'),
    retarget: (iid, base) => (state.mr(iid).target = base),
    mergeByHand: (iid) => state.merge(state.mr(iid)),
    forbidSquash: () => (state.settings.squash_option = 'never'),
    text: (iid) => ({ title: state.mr(iid).title, body: state.mr(iid).description }),
    statuses(sha) {
      const posted = state.pipelines.flatMap((one) => (one.sha === sha ? one.jobs : [])).filter((job) => job.external);
      return Object.fromEntries(posted.map(({ name, status }) => [name, status === 'failed' ? 'failure' : status]));
    },
  };
}
