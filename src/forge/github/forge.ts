import * as z from 'zod';
import type { Forge, MergeRequest, MergeResult } from '../../model/forge.ts';
import type { HasRules } from '../branch-rules.ts';
import type { Api } from '../hosted/api.ts';
import type { Host } from '../hosted/host.ts';
import { issueDesk } from '../hosted/issue-desk.ts';
import { mergeAndConfirm } from '../hosted/merge.ts';
import { commonWrites, restPullSchema } from '../hosted/writes.ts';
import { failureLog, rerun } from './actions.ts';
import { branchRules } from './branch-rules.ts';
import { dequeue } from './dequeue.ts';
import { graphql } from './graphql.ts';
import { factsOf, observe } from './observe.ts';
import { ENQUEUE } from './queries.ts';
import { readPull } from './read.ts';

/** github.com and GitHub Enterprise. It reads with GraphQL, and writes with REST where that can. */
export function githubForge(host: Host): Forge & HasRules {
  const { api } = host;
  return {
    ...commonWrites(host, async ({ base, branch }) => {
      const filter = { state: 'open', base, head: `${api.address.owner}:${branch}` };
      return (await api.send('GET /repos/{owner}/{repo}/pulls', filter, z.array(restPullSchema))).data;
    }),
    issues: issueDesk(api),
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
  return mergeAndConfirm(request, {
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
