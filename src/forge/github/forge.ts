import * as z from 'zod';
import { type Forge, ForgeError, type MergeRequest, type MergeResult } from '../../model/forge.ts';
import type { HasRules } from '../branch-rules.ts';
import { issueDesk } from '../github-style/issue-desk.ts';
import { commonMerge } from '../github-style/merge.ts';
import { commonWrites, restPullSchema } from '../github-style/writes.ts';
import type { Api, Host } from '../hosted/api.ts';
import { failureLog, rerun } from './actions.ts';
import { branchRules } from './branch-rules.ts';
import { attempt, explain, graphql } from './graphql.ts';
import { factsOf, observe } from './observe.ts';
import { DEQUEUE, ENQUEUE, QUEUED } from './queries.ts';
import { readPull } from './read.ts';
import { githubTalk } from './talk.ts';

/** github.com and GitHub Enterprise. It reads with GraphQL, and writes with REST where that can. */
export function githubForge(host: Host): Forge & HasRules {
  const { api } = host;
  return {
    ...commonWrites(host, async ({ base, branch }) => {
      const filter = { state: 'open', base, head: `${api.address.owner}:${branch}` };
      return (await api.send('GET /repos/{owner}/{repo}/pulls', filter, z.array(restPullSchema))).data;
    }),
    issues: issueDesk(api),
    talk: githubTalk(api),
    observe: (query) => observe(host, query),
    rules: (branch) => branchRules(api, branch),
    rerun: (sha, attempt) => rerun(api, sha, attempt),
    failureLog: (sha) => failureLog(api, sha),
    merge: (request) => merge(api, request),
    dequeue: (number) => dequeue(api, number),
  };
}

async function merge(api: Api, request: MergeRequest): Promise<MergeResult> {
  const { number, base, head } = request;
  return commonMerge(request, {
    async read() {
      const { pullRequest: node, ref, mergeQueue } = await readPull(api, base, number);
      if (!node) return undefined;
      // A merge queue brings a pull request up to date by itself.
      const outdated = node.mergeStateStatus === 'BEHIND' && !mergeQueue;
      return { pull: factsOf(node, base), baseSha: ref.target.oid, outdated, id: node.id, mergeQueue };
    },
    async ask({ title, body }, { id, mergeQueue }) {
      if (mergeQueue) return graphql(api, ENQUEUE, { id, head }, z.unknown());
      const data = { merge_method: 'squash', sha: head, commit_title: title, commit_message: body };
      return api.send('PUT /repos/{owner}/{repo}/pulls/{number}/merge', { number, data }, z.unknown());
    },
  });
}

type Standing = z.infer<typeof standing>;
const standing = z.object({ id: z.string(), state: z.string(), isInMergeQueue: z.boolean() });
const reply = z.object({ repository: z.object({ pullRequest: standing }) });

/** As with a merge, no reply is believed: the queue may merge the pull request at that very moment. */
async function dequeue(api: Api, number: number): Promise<'removed' | 'absent' | 'merged'> {
  const before = await read(api, number);
  if (!before?.isInMergeQueue) return before?.state === 'MERGED' ? 'merged' : 'absent';
  const failure = await graphql(api, DEQUEUE, { id: before.id }, z.unknown()).then(
    () => new ForgeError(`#${number} still shows in the merge queue.`),
    (error: unknown) => error,
  );
  const after = await read(api, number);
  if (after?.isInMergeQueue) throw failure;
  return after?.state === 'MERGED' ? 'merged' : 'removed';
}

/** Nothing from a server that is too old to have a merge queue. */
async function read(api: Api, number: number): Promise<Standing | undefined> {
  const { owner, repo: name } = api.address;
  const { data, problems } = await attempt(api, QUEUED, { owner, name, number });
  if (problems.some(({ message }) => message.includes('isInMergeQueue'))) return undefined;
  if (problems[0]) throw explain(api, problems[0]);
  return api.parse(data, reply).repository.pullRequest;
}
