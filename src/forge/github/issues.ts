import * as z from 'zod';
import { ForgeError } from '../../model/forge.ts';
import type { Issue, IssueAct, IssueListing } from '../../model/issue.ts';
import { linkedIssue, loginSchema, timeSchema } from '../github-style/issue-desk.ts';
import { fullName } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { issueId, ownerFault } from '../hosted/repository.ts';
import { graphql } from './graphql.ts';
import { type Extra, ISSUE_LINKS, type PullQuery } from './queries.ts';
import { refusedBy } from './read.ts';
import { pageInfoSchema } from './replies.ts';

const LINKED = 'totalCount nodes { number title state stateReason repository { nameWithOwner } }';
const LINKS: Record<(typeof ISSUE_LINKS)[number], string> = {
  blockedBy: `(first: 50) { ${LINKED} }`,
  subIssues: `(first: 100) { ${LINKED} }`,
  parent: ' { number repository { nameWithOwner } }',
};
const issuesAfter = (cursor: string, refused: ReadonlySet<Extra>): string => `
  issues(first: $size, after: ${cursor}, states: OPEN, labels: $labels) {
    pageInfo { hasNextPage endCursor }
    nodes {
      number url title body author { login }
      labels(first: 50) { nodes { name } }
      ${ISSUE_LINKS.flatMap((field) => (refused.has(field) ? [] : field + LINKS[field])).join(' ')}
      userContentEdits(first: 50) { pageInfo { hasNextPage } nodes { editedAt editor { login } } }
      timelineItems(last: 50, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) {
        nodes {
          ... on LabeledEvent { createdAt actor { login } label { name } }
          ... on RenamedTitleEvent { createdAt actor { login } }
        }
      }
      comments(last: 100) { nodes { fullDatabaseId body author { login } } }
    }
  }`;

const text = z.string();
const repository = z.object({ nameWithOwner: text });
const nodes = <T>(node: z.ZodType<T>): z.ZodObject<{ nodes: z.ZodArray<z.ZodType<T>> }> =>
  z.object({ nodes: z.array(node) });
const linked = nodes(
  z.object({ number: z.number(), title: text, state: text, stateReason: text.nullable(), repository }),
)
  .extend({ totalCount: z.number() })
  .default({ nodes: [], totalCount: 0 });
const issueNode = z.object({
  number: z.number(),
  url: text,
  title: text,
  body: text,
  author: loginSchema,
  parent: z.object({ number: z.number(), repository }).nullish(),
  labels: nodes(z.object({ name: text })),
  blockedBy: linked,
  subIssues: linked,
  userContentEdits: nodes(z.object({ editedAt: timeSchema, editor: loginSchema })).extend({
    pageInfo: z.object({ hasNextPage: z.boolean() }),
  }),
  timelineItems: nodes(
    z.object({ createdAt: timeSchema, actor: loginSchema, label: z.object({ name: text }).optional() }),
  ),
  comments: nodes(z.object({ fullDatabaseId: z.coerce.number(), body: text, author: loginSchema })),
});
const issuePage = z.object({ issues: nodes(issueNode).extend({ pageInfo: pageInfoSchema }) });
const firstPage = issuePage.extend({
  hasIssuesEnabled: z.boolean(),
  labels: nodes(z.object({ name: text })).extend({ totalCount: z.number() }),
});

/** The first issues come with the pull requests, so that a quiet tick stays at one request. */
export function withIssues(query: PullQuery): PullQuery {
  return {
    ...query,
    variables: `${query.variables}, $labels: [String!]`,
    more: (refused) =>
      `hasIssuesEnabled labels(first: 100) { totalCount nodes { name } } ${issuesAfter('null', refused)}`,
  };
}

/** All the issues, from the reply to such a query. */
export async function readIssues(
  api: Api,
  reply: unknown,
  asked: { labels: string[]; size: number },
): Promise<IssueListing> {
  const { hasIssuesEnabled, labels, issues: first } = api.parse(reply, z.object({ repository: firstPage })).repository;
  if (!hasIssuesEnabled)
    throw ownerFault(`Issues are turned off for ${fullName(api.address)}. Allow them in its settings.`);
  const all = [...first.nodes];
  for (let { pageInfo } = first; pageInfo.hasNextPage;) {
    const query = `query Issues($owner: String!, $repo: String!, $labels: [String!], $size: Int!, $after: String) {
      repository(owner: $owner, name: $repo) { ${issuesAfter('$after', refusedBy(api))} }
    }`;
    const variables = { ...asked, owner: api.address.owner, repo: api.address.repo, after: pageInfo.endCursor };
    const { issues } = (await graphql(api, query, variables, z.object({ repository: issuePage }))).repository;
    if (issues.pageInfo.endCursor === pageInfo.endCursor) throw new ForgeError('The list of issues does not end.');
    all.push(...issues.nodes);
    pageInfo = issues.pageInfo;
  }
  const names = labels.nodes.map(({ name }) => name);
  return {
    issues: all.map((node) => issueOf(api, node)),
    labels: names.length === labels.totalCount ? names : undefined,
  };
}

function issueOf(api: Api, node: z.infer<typeof issueNode>): Issue {
  const { number, url, title, body, author, parent, userContentEdits: edits } = node;
  const acts: IssueAct[] = [
    ...node.timelineItems.nodes.map(({ createdAt: at, actor: by, label }): IssueAct => ({
      kind: label ? 'label' : 'edit',
      label: label?.name,
      by,
      at,
    })),
    ...edits.nodes.map(({ editedAt: at, editor: by }): IssueAct => ({ kind: 'edit', by, at })),
  ];
  // Edits come newest first. Those that are not listed may be anybody's.
  if (edits.pageInfo.hasNextPage) acts.push({ kind: 'edit', at: edits.nodes.at(-1)?.editedAt ?? 0 });
  const blockers = [node.blockedBy, node.subIssues].flatMap((list) => [
    ...list.nodes.map((it) =>
      linkedIssue(issueId(api, it.repository.nameWithOwner, it.number), { ...it, state_reason: it.stateReason }),
    ),
    ...(list.totalCount > list.nodes.length
      ? [{ id: 'issues that cannot be seen', title: '', state: 'open' as const }]
      : []),
  ]);
  return {
    number,
    url,
    title,
    body,
    author,
    labels: node.labels.nodes.map(({ name }) => name),
    acts: acts.toSorted((a, b) => a.at - b.at),
    blockers,
    parent:
      parent && issueId(api, parent.repository.nameWithOwner, parent.number).startsWith('#')
        ? parent.number
        : undefined,
    comments: node.comments.nodes.map(({ fullDatabaseId: id, author: by, body: said }) => ({ id, by, body: said })),
  };
}
