import type { Hono } from 'hono';
import type { GithubState } from './github-state.ts';

export interface FakeIssue {
  number: number;
  title: string;
  body: string;
  author: string;
  state: 'OPEN' | 'CLOSED';
  stateReason?: string;
  labels: string[];
  blockedBy: number[];
  parent?: number;
  events: Array<{ by: string; at: string; label?: string }>;
  edits: Array<{ by: string; at: string }>;
  comments: Array<{ id: number; by: string; body: string }>;
}

/** The fake GitHub's issues, and what people do to them. Each act takes a second. */
export class FakeIssues {
  all: FakeIssue[] = [];
  labels = ['bug', 'orchestrator'];
  private seconds = 0;

  get(number: number) {
    return this.all.find((issue) => issue.number === number)!;
  }

  /** Numbers start high, since GitHub gives pull requests theirs from the same count. */
  open(title: string, body = '', more: Partial<FakeIssue> = {}) {
    const empty = { labels: [], blockedBy: [], events: [], edits: [], comments: [] };
    const number = 101 + this.all.length;
    this.all.push({ number, title, body, author: 'stranger', state: 'OPEN', ...empty, ...more });
    return number;
  }

  label(number: number, by = 'writer', label = 'orchestrator') {
    this.get(number).labels = [...new Set([...this.get(number).labels, label])];
    this.get(number).events.push({ by, label, at: this.now() });
    return number;
  }

  edit(number: number, by: string, { title, body }: { title?: string; body?: string }) {
    const issue = this.get(number);
    (title === undefined ? issue.edits : issue.events).push({ by, at: this.now() });
    Object.assign(issue, { title: title ?? issue.title, body: body ?? issue.body });
  }

  comment(number: number, by: string, body: string) {
    const id = 6_000_000_000 + ++this.seconds;
    this.get(number).comments.push({ id, by, body });
    return id;
  }

  close(number: number, stateReason = 'COMPLETED') {
    Object.assign(this.get(number), { state: 'CLOSED', stateReason });
  }

  private now() {
    return new Date(++this.seconds * 1000).toISOString();
  }
}

type Connection = (items: unknown[]) => (paging: never) => unknown;

/** The fields of a repository that have to do with issues. */
export function issueFields({ issues }: GithubState, connection: Connection) {
  const user = (login: string) => ({ __typename: 'User', login });
  const named = (names: string[]) => connection(names.map((name) => ({ name })));
  const node = (issue: FakeIssue): unknown => ({
    ...issue,
    url: `https://github.example/owner/repo/issues/${issue.number}`,
    repository: { nameWithOwner: 'owner/repo' },
    author: user(issue.author),
    parent: () => issue.parent && node(issues.get(issue.parent)),
    labels: named(issue.labels),
    blockedBy: (paging: never) => connection(issue.blockedBy.map((number) => node(issues.get(number))))(paging),
    subIssues: (paging: never) =>
      connection(issues.all.filter(({ parent }) => parent === issue.number).map(node))(paging),
    userContentEdits: connection(issue.edits.map(({ by, at }) => ({ editor: user(by), editedAt: at })).toReversed()),
    timelineItems: connection(
      issue.events.map(({ by, at, label }) => ({
        __typename: label ? 'LabeledEvent' : 'RenamedTitleEvent',
        actor: user(by),
        createdAt: at,
        label: { name: label },
      })),
    ),
    comments: connection(
      issue.comments.map(({ id, by, body }) => ({ fullDatabaseId: String(id), author: user(by), body })),
    ),
  });
  return {
    hasIssuesEnabled: true,
    labels: named(issues.labels),
    issues: (args: { labels: string[] }) =>
      connection(
        issues.all
          .filter(({ state, labels }) => state === 'OPEN' && labels.some((name) => args.labels.includes(name)))
          .map(node),
      )(args as never),
  };
}

export function issueRoutes(repo: Hono<never>, { issues }: GithubState) {
  const rest = ({ number, title, state, stateReason }: FakeIssue) => ({
    number,
    title,
    state: state.toLowerCase(),
    state_reason: stateReason?.toLowerCase(),
    html_url: `https://github.example/owner/repo/issues/${number}`,
  });
  repo.get('/issues/:number', (c) => {
    const issue = issues.get(Number(c.req.param('number')));
    return issue ? c.json(rest(issue)) : c.notFound();
  });
  repo.patch('/issues/:number', async (c) => {
    issues.close(Number(c.req.param('number')), (await c.req.json()).state_reason.toUpperCase());
    return c.json(rest(issues.get(Number(c.req.param('number')))));
  });
  repo.post('/issues/:number/comments', async (c) =>
    c.json({ id: issues.comment(Number(c.req.param('number')), 'writer', (await c.req.json()).body) }, 201),
  );
  repo.post('/issues/:number/labels', async (c) =>
    c.json([issues.label(Number(c.req.param('number')), 'writer', (await c.req.json()).labels[0])]),
  );
  repo.post('/issues', async (c) => {
    const { title, body } = await c.req.json();
    return c.json(rest(issues.get(issues.open(title, body, { author: 'writer' }))), 201);
  });
}
