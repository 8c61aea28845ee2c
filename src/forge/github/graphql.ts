import * as z from 'zod';
import { ReplyError, unknownRepository, weakToken } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { ownerFault } from '../hosted/repository.ts';

const problemSchema = z.object({
  type: z.string().optional(),
  message: z.string(),
  path: z.array(z.union([z.string(), z.number()])).nullish(),
});
const envelopeSchema = z.object({ data: z.unknown().optional(), errors: z.array(problemSchema).default([]) });

export type Problem = z.infer<typeof problemSchema>;

/** GraphQL fails with status 200, and often with part of an answer. No such part is ever returned. */
export async function graphql<T>(
  api: Api,
  query: string,
  variables: Record<string, unknown>,
  schema: z.ZodType<T>,
): Promise<T> {
  const { data, problems } = await attempt(api, query, variables);
  if (problems[0]) throw explain(api, problems[0]);
  return api.parse(data, schema);
}

/** The reply as it came, for a caller that can make up for some of its errors. */
export async function attempt(
  api: Api,
  query: string,
  variables: Record<string, unknown>,
): Promise<{ data: unknown; problems: Problem[] }> {
  const url = `${api.address.api.replace(/\/v3$/, '')}/graphql`;
  const writes = query.trimStart().startsWith('mutation');
  const { data, headers } = await api.send(`POST ${url}`, { data: { query, variables } }, envelopeSchema, { writes });

  // Only a classic token lists scopes: an App's has the header blank, or not at all. Without these it can read a public repository, and fails at the first push.
  const scopes = headers['x-oauth-scopes'];
  if (
    typeof scopes === 'string' &&
    scopes.trim() !== '' &&
    !scopes.split(/,\s*/).some((scope) => /^(public_)?repo$/.test(scope))
  ) {
    throw ownerFault(weakToken(api));
  }
  if (data.errors.some(({ type }) => type?.startsWith('RATE_LIMIT'))) throw api.limit(headers);
  return { data: data.data, problems: data.errors };
}

/** Each kind of error gets the status that REST would have given it. */
export function explain(api: Api, { type, message, path }: Problem): Error {
  const said = api.quote(message);
  const answer = `${api.address.site.host} answered: ${said}.`;
  if (type === 'NOT_FOUND' && path?.length === 1) return ownerFault(unknownRepository(api));
  if (/not accessible by personal access token/i.test(message)) {
    return ownerFault(`Fine-grained tokens cannot read checks. ${weakToken(api)}`);
  }
  if (type === 'FORBIDDEN' || type === 'INSUFFICIENT_SCOPES') {
    return new ReplyError(`${answer} ${weakToken(api)}`, { status: 403, said }, true);
  }
  if (type === 'UNPROCESSABLE') return new ReplyError(answer, { status: 422, said });
  const tooLarge = type === 'RESOURCE_LIMITS_EXCEEDED' || /timeout/i.test(message);
  return new ReplyError(answer, { status: tooLarge ? 504 : 500, said });
}
