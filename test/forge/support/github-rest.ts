import { type Context, Hono } from 'hono';
import { answerGraphql, type Viewer } from './github-graphql.ts';
import { issueRoutes } from './github-issues.ts';
import { type FakePull, type GithubState, Refusal } from './github-state.ts';

/** The routes that the adapter uses, where GitHub Enterprise has them. */
export function githubRoutes(state: GithubState) {
  const app = new Hono<{ Bindings: { viewer: Viewer } }>();
  app.onError((error, c) => c.json({ message: error.message }, (error instanceof Refusal ? error.status : 500) as 500));
  app.notFound((c) => c.json({ message: 'Not Found' }, 404));
  app.post('/api/graphql', async (c) => {
    const { query, variables } = await c.req.json();
    if (c.env.viewer === 'owner') c.header('x-oauth-scopes', 'read:org, repo, workflow');
    if (c.env.viewer === 'noScopes') c.header('x-oauth-scopes', '');
    if (c.env.viewer === 'wrongScopes') c.header('x-oauth-scopes', 'gist, read:org');
    return c.json(await answerGraphql(state, c.env.viewer, query, variables as never));
  });
  app.get('/logs/:id', (c) => c.text(job(Number(c.req.param('id')))?.log ?? ''));

  const repo = app.basePath('/api/v3/repos/owner/repo');
  const job = (id: number) => state.suites.flatMap((suite) => suite.jobs).find((each) => each.id === id);
  const openFrom = (branch: string, base?: string) =>
    state.pulls.filter((pull) => pull.state === 'OPEN' && pull.branch === branch && pull.base === base);

  // An organisation can fork its own repository, so a filter by owner does not leave forks out.
  repo.get('/pulls', (c) =>
    c.json(openFrom(c.req.query('head')!.replace('owner:', ''), c.req.query('base')).map(rest)),
  );
  repo.get('/pulls/:number', (c) => c.json(rest(state.pull(Number(c.req.param('number'))))));
  const page = <T>(c: Context, items: T[]) => {
    const [size, number] = [Number(c.req.query('per_page') ?? 30), Number(c.req.query('page') ?? 1)];
    return c.json(items.slice((number - 1) * size, number * size));
  };
  const pullAt = (c: Context) => state.pull(Number(c.req.param('number')));
  // Ids are given out in order, so they serve as times.
  const said = ({ id, login }: { id: number; login: string }) => {
    const at = new Date((id % 1e9) * 1000).toISOString();
    return { id, user: { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' }, created_at: at, submitted_at: at };
  };
  repo.get('/pulls/:number/comments', (c) =>
    page(
      c,
      pullAt(c).reviews.flatMap((each) =>
        each.onLine
          ? { ...said(each), pull_request_review_id: each.id, path: 'T1.txt', line: 1, position: 7, body: each.onLine }
          : [],
      ),
    ),
  );
  repo.get('/pulls/:number/reviews', (c) =>
    page(
      c,
      pullAt(c).reviews.map((each) => ({ ...each, ...said(each) })),
    ),
  );
  repo.get('/issues/:number/comments', (c) =>
    page(
      c,
      (pullAt(c).comments ?? []).map((each) => ({ ...each, ...said(each) })),
    ),
  );
  repo.post('/issues/:number/comments', async (c, next) => {
    if (state.issues.get(Number(c.req.param('number')))) return next();
    return c.json({ id: state.comment(pullAt(c).number, 'owner', (await c.req.json()).body) }, 201);
  });
  repo.get('/collaborators/:login/permission', (c) =>
    c.json({ permission: { writer: 'write', owner: 'admin' }[c.req.param('login')] ?? 'read' }),
  );
  repo.get('/branches/main', (c) =>
    c.json({ protection: { required_status_checks: { contexts: state.protection.checks } } }),
  );
  repo.get('/rules/branches/:branch', (c) => {
    if (state.settings.freePlan) throw new Refusal(403, 'Upgrade to GitHub Pro or make this repository public.');
    const everywhere = state.plainRules.all.map((type) => ({ type }));
    if (c.req.param('branch') !== 'main') return c.json(everywhere);
    const { checks, approvals } = state.ruleset;
    const required = checks.map(({ context, integrationId }) => ({ context, integration_id: integrationId }));
    return c.json([
      { type: 'deletion' },
      ...everywhere,
      ...state.plainRules.main.map((type) => ({ type })),
      { type: 'required_status_checks', parameters: { required_status_checks: required } },
      { type: 'pull_request', parameters: { required_approving_review_count: approvals } },
    ]);
  });
  repo.post('/pulls', async (c) => {
    const { head, base, title, body, draft } = await c.req.json();
    if (openFrom(head, base).some((pull) => !pull.fork)) throw new Refusal(422, 'A pull request already exists');
    if (!state.tip(head) || state.tip(head) === state.tip(base)) throw new Refusal(422, 'No commits between them');
    if (title.length > 256 || body.length > 65_536) throw new Refusal(422, 'Validation Failed');
    return c.json(rest(Object.assign(state.open({ branch: head, base, title, body }), { draft })), 201);
  });
  repo.patch('/pulls/:number', async (c) => {
    const pull = state.pull(Number(c.req.param('number')));
    const { title = pull.title, body = pull.body, state: asked } = await c.req.json();
    if (asked === 'closed') state.end(pull, 'CLOSED');
    return c.json(rest(Object.assign(pull, { title, body })));
  });
  // A label that the repository lacks is made.
  repo.post('/issues/:number/labels', async (c, next) => {
    if (state.issues.get(Number(c.req.param('number')))) return next();
    const pull = state.pull(Number(c.req.param('number')));
    pull.labels = [...new Set([...pull.labels, ...(await c.req.json()).labels])];
    return c.json(pull.labels.map((name) => ({ name })));
  });
  repo.post('/pulls/:number/requested_reviewers', async (c) => {
    const pull = state.pull(Number(c.req.param('number')));
    const { reviewers = [], team_reviewers: teams = [] } = await c.req.json();
    if (reviewers.includes('owner')) throw new Refusal(422, 'Review cannot be requested from pull request author.');
    if (reviewers.some((login: string) => login !== 'writer'))
      throw new Refusal(422, 'Reviews may only be requested from collaborators.');
    pull.requested = [...(pull.requested ?? []), ...reviewers, ...teams.map((team: string) => `team ${team}`)];
    return c.json(rest(pull), 201);
  });
  repo.put('/pulls/:number/merge', async (c) => {
    const pull = state.pull(Number(c.req.param('number')));
    const { sha, merge_method, commit_title, commit_message } = await c.req.json();
    if (sha && sha !== state.head(pull)) throw new Refusal(409, 'Head branch was modified. Review and try again.');
    if (merge_method !== 'squash' || !state.settings.squash) throw new Refusal(405, 'That method is not allowed.');
    if (state.settings.mergeQueue) throw new Refusal(405, 'Changes must be made through the merge queue');
    if (pull.state !== 'OPEN' || pull.draft || pull.unknown || !state.mergedTree(pull)) {
      throw new Refusal(405, 'Pull Request is not mergeable');
    }
    const broken = state.ruleBroken(pull);
    if (broken) throw new Refusal(405, broken);
    state.squash(pull, `${commit_title}\n\n${commit_message}`);
    return c.json({ merged: true, sha: pull.mergeCommit });
  });
  repo.post('/statuses/:sha', async (c) => {
    const { context, state: word, description } = await c.req.json();
    if (description.length > 140 || /[\u{10000}-\u{10FFFF}]/u.test(description))
      throw new Refusal(422, 'Validation Failed');
    state.statuses.push({ sha: c.req.param('sha'), context, state: word.toUpperCase(), description });
    return c.json({ id: state.id() }, 201);
  });
  repo.post('/actions/runs/:id/:what{rerun|rerun-failed-jobs}', (c) => {
    const suite = state.suites.find(({ id }) => id === Number(c.req.param('id')));
    if (!suite) throw new Refusal(404, 'Not Found');
    if (suite.old) throw new Refusal(403, 'Unable to retry this workflow run because it was created over a month ago');
    if (suite.status !== 'COMPLETED') throw new Refusal(403, 'This workflow is already running');
    Object.assign(suite, { status: 'QUEUED', conclusion: undefined, attempt: suite.attempt + 1 });
    state.onRerun(suite);
    return c.json({}, 201);
  });
  repo.get('/actions/jobs/:id/logs', (c) => {
    if (job(Number(c.req.param('id')))?.log === undefined) throw new Refusal(410, 'The log has expired');
    return c.redirect(`/logs/${c.req.param('id')}`, 302);
  });
  issueRoutes(repo as never, state);
  return app;
}

function rest(pull: FakePull) {
  return {
    number: pull.number,
    html_url: `https://github.example/owner/repo/pull/${pull.number}`,
    title: pull.title,
    body: pull.body || null,
    user: { login: 'owner' },
    state: pull.state === 'OPEN' ? 'open' : 'closed',
    head: { ref: pull.branch, repo: { id: pull.fork ? 2 : 1 } },
    base: { ref: pull.base, repo: { id: 1 } },
  };
}
