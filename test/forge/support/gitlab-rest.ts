import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { entities } from './gitlab-entities.ts';
import { type GitlabState, PROJECT_ID, USERS } from './gitlab-state.ts';

export interface Viewer {
  login: string;
  /** Absent for an OAuth token, which has `api` but cannot say so. */
  scopes?: string[];
}

type Env = { Bindings: Viewer };
type Call = Context<Env>;

/** GitLab's REST API for one project, below /api/v4. */
export function gitlabRoutes(state: GitlabState, path: string, page: () => string) {
  const show = entities(state, path, page);
  const mrOf = (c: Call) => found(state.mr(Number(c.req.param('iid'))));
  const issueOf = (c: Call) => found(state.issues[Number(c.req.param('iid')) - 1]);
  const pipelineOf = (c: Call) => found(state.pipelines.find(({ id }) => id === Number(c.req.param('id'))));
  const jobOf = (c: Call) => {
    const all = state.pipelines.flatMap((pipeline) => pipeline.jobs.map((job) => ({ pipeline, job })));
    return found(all.find(({ job }) => job.id === Number(c.req.param('id'))));
  };
  const pipelinesAt = (sha?: string) =>
    state.pipelines.toReversed().filter((one) => one.sha === sha && one.source !== 'parent_pipeline');
  const role = (c: Call) => state.roles[c.env.login] ?? 0;

  const app = new Hono<Env>();
  app.notFound((c) => c.json({ error: '404 Not Found' }, 404));
  app.get('/user', (c) => c.json(show.user(c.env.login)));
  app.get('/users', (c) => paged(c, USERS.filter((name) => name === c.req.query('username')).map(show.user)));
  app.get('/personal_access_tokens/self', (c) =>
    c.env.scopes
      ? c.json({ scopes: c.env.scopes, active: true, expires_at: state.tokenExpires })
      : refuse(400, '400 Bad request - This endpoint requires token type to be a personal access token'),
  );

  const project = app.basePath('/projects/:project');
  project.use('*', async (c, next) => {
    if (![path, String(PROJECT_ID)].includes(c.req.param('project')!)) refuse(404, '404 Project Not Found');
    if (c.req.method !== 'GET' && c.env.scopes?.includes('api') === false) {
      const error_description = 'The request requires higher privileges than provided by the access token.';
      return c.json({ error: 'insufficient_scope', error_description, scope: 'api' }, 403);
    }
    if (c.req.method !== 'GET' && role(c) < 30) refuse(403, '403 Forbidden');
    return next();
  });
  project.get('/', (c) => {
    // A test may have pushed straight to the folder.
    state.refresh();
    // The writer's role comes from a group that the project is shared with, which does not show here.
    const permissions = {
      project_access: null,
      group_access: c.env.login === 'writer' ? null : { access_level: role(c) },
    };
    return c.json({ id: PROJECT_ID, path_with_namespace: path, web_url: page(), permissions, ...state.settings });
  });
  project.get('/members/all/:id', (c) => {
    const login = USERS[Number(c.req.param('id')) - 1]!;
    return c.json({ ...show.user(login), access_level: found(state.roles[login]) });
  });
  project.get('/labels', (c) =>
    paged(
      c,
      state.labels.map((name) => ({ name })),
    ),
  );
  project.get('/repository/branches/:name', (c) => {
    const name = c.req.param('name');
    const rules = { protected: name === 'main', developers_can_merge: state.mergers === 30, can_push: name !== 'main' };
    return c.json({ name, commit: { id: found(state.tips.get(name)) }, ...rules });
  });
  project.get('/repository/commits/:sha', (c) => {
    const [id, ...parent_ids] = found(state.git('rev-list', '-1', '--parents', c.req.param('sha'))).split(' ');
    return c.json({ id, parent_ids });
  });
  project.get('/protected_branches', (c) => {
    const levels = {
      push_access_levels: [{ access_level: 0 }],
      merge_access_levels: [{ access_level: state.mergers }],
    };
    return role(c) < 40 ? refuse(403, '403 Forbidden') : paged(c, [{ name: 'main', ...levels }]);
  });
  project.get('/approval_rules', (c) => {
    const rule = { approvals_required: found(state.approvals || undefined), rule_type: 'any_approver' };
    return paged(c, [{ ...rule, protected_branches: [] }]);
  });

  project.get('/merge_requests', (c) => {
    const iids = c.req.query('iids')?.split(',');
    const mrs = ordered(c, state.mrs).filter(
      (mr) =>
        has(c, { state: mr.state, source_branch: mr.source, target_branch: mr.target }) &&
        (iids?.includes(String(mr.iid)) ?? true),
    );
    return paged(c, mrs.map(show.listedMr));
  });
  project.post('/merge_requests', async (c) => {
    const { title, description = '', source_branch: source, target_branch: target } = await c.req.json();
    if (state.mrs.some((mr) => mr.state === 'opened' && !mr.fork && mr.source === source && mr.target === target))
      refuse(409, ['Another open merge request already exists for this source branch']);
    if (title.length > 255) refuse(400, { title: ['is too long (maximum is 255 characters)'] });
    const mr = state.open(source, title, { target, author: c.env.login });
    mr.description = state.obey(mr, c.env.login, description);
    return c.json(show.mr(mr, c.env.login), 201);
  });
  project.get('/merge_requests/:iid', (c) => c.json(show.mr(mrOf(c), c.env.login)));
  project.put('/merge_requests/:iid', async (c) => {
    const [mr, { title, description, state_event, add_labels = [], reviewer_ids }] = [mrOf(c), await c.req.json()];
    mr.title = title ?? mr.title;
    if (description !== undefined) mr.description = state.obey(mr, c.env.login, description);
    if (state_event === 'close') mr.state = 'closed';
    mr.labels.push(...add_labels);
    // As on the free plan, only the first is taken.
    if (reviewer_ids)
      mr.reviewers = new Map(reviewer_ids.slice(0, 1).map((id: number) => [USERS[id - 1], 'unreviewed']));
    return c.json(show.mr(mr, c.env.login));
  });
  project.put('/merge_requests/:iid/merge', async (c) => {
    const [mr, { sha, squash = false, squash_commit_message: message }] = [mrOf(c), await c.req.json()];
    if (role(c) < state.mergers) refuse(401, '401 Unauthorized');
    const status = state.detailedStatus(mr);
    if (status === 'conflict') refuse(422, 'Branch cannot be merged');
    if (status !== 'mergeable') refuse(405, '405 Method Not Allowed');
    if (sha && sha !== state.head(mr)) refuse(409, `SHA does not match HEAD of source branch: ${state.head(mr)}`);
    if (state.settings.merge_trains_enabled) mr.onTrain = true;
    else state.merge(mr, { squash, message });
    return c.json(show.mr(mr, c.env.login));
  });
  project.post('/merge_requests/:iid/cancel_merge_when_pipeline_succeeds', (c) => {
    mrOf(c).onTrain = false;
    return c.json(show.mr(mrOf(c), c.env.login), 201);
  });
  project.get('/merge_requests/:iid/reviewers', (c) =>
    paged(
      c,
      [...mrOf(c).reviewers].map(([login, opinion]) => ({ user: show.user(login), state: opinion })),
    ),
  );
  project.get('/merge_requests/:iid/approvals', (c) =>
    c.json({ approved_by: [...mrOf(c).approvedAt].map(([by, at]) => ({ user: show.user(by), approved_at: at })) }),
  );
  project.get('/merge_requests/:iid/versions', (c) =>
    paged(
      c,
      ordered(c, mrOf(c).versions).map(({ sha, at }) => ({ head_commit_sha: sha, created_at: at })),
    ),
  );
  project.get('/merge_requests/:iid/discussions', (c) => {
    const threadOf = ({ id, thread = `thread-${id}` }: { id: number; thread?: string }) => thread;
    const { notes } = mrOf(c);
    const ids = [...new Set(notes.map(threadOf))];
    return paged(
      c,
      ids.map((id) => ({ id, notes: notes.filter((note) => threadOf(note) === id).map(show.note) })),
    );
  });
  for (const [list, of] of [
    ['merge_requests', mrOf],
    ['issues', issueOf],
  ] as const) {
    project.get(`/${list}/:iid/notes`, (c) => paged(c, ordered(c, of(c).notes).map(show.note)));
    project.post(`/${list}/:iid/notes`, async (c) => {
      const note = state.comment(of(c), c.env.login, (await c.req.json()).body);
      return note ? c.json(show.note(note), 201) : c.json({ commands_changes: {} }, 202);
    });
  }

  project.get('/merge_requests/:iid/pipelines', (c) => paged(c, state.pipelinesOf(mrOf(c)).map(show.pipeline)));
  const start = (c: Call, sha: string, ref: string, source: string) =>
    c.json(show.pipeline(state.run(sha, state.ci(sha) ?? {}, { ref, source })), 201);
  project.post('/merge_requests/:iid/pipelines', (c) =>
    start(c, state.head(mrOf(c)), `refs/merge-requests/${mrOf(c).iid}/head`, 'merge_request_event'),
  );
  project.post('/pipeline', async (c) => {
    const { ref } = await c.req.json();
    return start(c, found(state.tips.get(ref)), ref, 'api');
  });
  project.get('/pipelines', (c) =>
    paged(
      c,
      pipelinesAt(c.req.query('sha'))
        .filter(({ ref }) => has(c, { ref }))
        .map(show.pipeline),
    ),
  );
  project.get('/pipelines/:id', (c) =>
    c.json({ ...show.pipeline(pipelineOf(c)), yaml_errors: null, ...pipelineOf(c).dropped }),
  );
  project.get('/pipelines/:id/jobs', (c) =>
    paged(
      c,
      pipelineOf(c)
        .jobs.filter((job) => !job.external && !job.child)
        .map(show.job),
    ),
  );
  project.get('/pipelines/:id/bridges', (c) =>
    paged(
      c,
      pipelineOf(c)
        .jobs.filter((job) => job.child)
        .map(show.job),
    ),
  );
  project.get('/jobs/:id/trace', (c) => c.text(jobOf(c).job.log ?? ''));
  project.post('/jobs/:id/retry', (c) => {
    const { pipeline, job } = jobOf(c);
    if (job.archived) refuse(403, '403 Forbidden - Job is not retryable');
    return c.json(
      show.job(state.setJobs(pipeline, { [job.name]: state.ci(pipeline.sha)?.[job.name] ?? 'pending' })),
      201,
    );
  });
  project.get('/repository/commits/:sha/statuses', (c) =>
    paged(
      c,
      pipelinesAt(c.req.param('sha'))
        .filter(({ id }) => has(c, { pipeline_id: String(id) }))
        .flatMap((pipeline) => pipeline.jobs.map((job) => show.status(job, pipeline))),
    ),
  );
  project.post('/statuses/:sha', async (c) => {
    const [sha, { name, state: status, description = '', pipeline_id }] = [c.req.param('sha'), await c.req.json()];
    if (description.length > 255) refuse(400, { description: ['is too long (maximum is 255 characters)'] });
    const newest = pipelinesAt(sha).find(({ id }) => id === (pipeline_id ?? id));
    if (pipeline_id && found(newest).dropped?.yaml_errors)
      refuse(400, 'Cannot add status to pipeline with configuration errors');
    const pipeline = newest && !newest.dropped?.yaml_errors ? newest : state.run(sha, {}, { source: 'external' });
    for (const mr of state.mrs) if (mr.source === pipeline.ref && state.head(mr) === sha) mr.postedTo = pipeline;
    return c.json(show.status(state.setJobs(pipeline, { [name]: { status, external: true } }), pipeline), 201);
  });

  project.get('/issues', (c) => {
    const labels = c.req.query('labels')?.split(',') ?? [];
    const issues = ordered(c, state.issues).filter(
      (issue) => has(c, { state: issue.state }) && labels.every((label) => issue.labels.includes(label)),
    );
    return paged(c, issues.map(show.issue));
  });
  project.post('/issues', async (c) => {
    const { title, description, labels } = await c.req.json();
    return c.json(show.issue(state.file(title, description, c.env.login, labels)), 201);
  });
  project.get('/issues/:iid', (c) => c.json(show.issue(issueOf(c))));
  project.put('/issues/:iid', async (c) => {
    if ((await c.req.json()).state_event === 'close') issueOf(c).state = 'closed';
    return c.json(show.issue(issueOf(c)));
  });
  project.get('/issues/:iid/resource_label_events', (c) =>
    paged(
      c,
      issueOf(c).labellings.map(({ by, label, at }) => ({
        action: 'add',
        user: show.user(by),
        label: { name: label },
        created_at: at,
      })),
    ),
  );
  project.get('/issues/:iid/links', (c) => {
    const { iid, blockedBy } = issueOf(c);
    const linked = state.issues.filter((other) => blockedBy.includes(other.iid) || other.blockedBy.includes(iid));
    return c.json(
      linked.map((other) => ({
        ...show.issue(other),
        link_type: blockedBy.includes(other.iid) ? 'is_blocked_by' : 'blocks',
      })),
    );
  });
  return app;
}

function refuse(status: HTTPException['status'], message: unknown): never {
  throw new HTTPException(status, { res: Response.json({ message }, { status }) });
}

function found<T>(thing: T | undefined): T {
  return thing ?? refuse(404, '404 Not found');
}

/** Whether these values pass the request's filters of the same names. */
function has(c: Call, values: Record<string, string>) {
  return Object.entries(values).every(([name, value]) => [undefined, 'all', value].includes(c.req.query(name)));
}

function ordered<T>(c: Call, oldestFirst: T[]) {
  return c.req.query('sort') === 'asc' ? oldestFirst : oldestFirst.toReversed();
}

function paged(c: Call, all: object[]) {
  const [page, size] = [Number(c.req.query('page') ?? 1), Math.min(100, Number(c.req.query('per_page') ?? 20))];
  const headers = { 'x-next-page': page * size < all.length ? String(page + 1) : '', 'x-total': String(all.length) };
  return Response.json(all.slice((page - 1) * size, page * size), { headers });
}
