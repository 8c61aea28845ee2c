import * as z from 'zod';
import { ForgeError } from '../../model/forge.ts';
import type { Api } from '../hosted/api.ts';
import { attempt, explain, graphql } from './graphql.ts';
import { DEQUEUE, QUEUED } from './queries.ts';

type Standing = z.infer<typeof standing>;
const standing = z.object({ id: z.string(), state: z.string(), isInMergeQueue: z.boolean() });
const reply = z.object({ repository: z.object({ pullRequest: standing }) });

/** As with a merge, no reply is believed: the queue may merge the pull request at that very moment. */
export async function dequeue(api: Api, number: number): Promise<'removed' | 'absent' | 'merged'> {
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
