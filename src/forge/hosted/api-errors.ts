import * as z from 'zod';
import { codeOf, messageOf } from '../../model/errors.ts';
import { ForgeError } from '../../model/forge.ts';
import { HOUR, MINUTE, SECOND } from '../../model/time.ts';
import type { Address } from './address.ts';

export type ReplyHeaders = Record<string, string | number | undefined>;

/** Who asks the forge, as far as an error needs to know. */
export interface Caller {
  address: Address;
  tokenSource: string;
  /** The forge's own words, fit for a message. */
  quote(text: string): string;
  /** Notes that the rate limit is reached, and returns the error to throw. */
  limit(headers: ReplyHeaders): ForgeError;
}

/** The forge answered with an error. `said` is its own explanation. */
export class ReplyError extends ForgeError {
  readonly status: number;
  readonly said: string;

  constructor(message: string, reply: { status: number; said: string }, needsOwner = false) {
    super(message, { needsOwner });
    this.status = reply.status;
    this.said = reply.said;
  }
}

export function answered(error: unknown, ...statuses: number[]): error is ReplyError {
  return error instanceof ReplyError && statuses.includes(error.status);
}

/** For `catch`, where a thing that does not exist is an answer. */
export function ifMissing(error: unknown): undefined {
  if (answered(error, 404)) return undefined;
  throw error;
}

/** For `catch`, on a route that the server may lack or the token may not read. */
export function ifMissingOrForbidden(error: unknown): undefined {
  if (answered(error, 403, 404)) return undefined;
  throw error;
}

const failureSchema = z.object({
  response: z.object({
    status: z.number(),
    headers: z.record(z.string(), z.union([z.string(), z.number()]).optional()),
    data: z.unknown(),
  }),
});

/** Octokit's error holds the request, token and all, so nothing of it is kept but words. */
export function explainFailure(api: Caller, error: unknown): ForgeError {
  const { host } = api.address.site;
  // Octokit calls a dropped connection status 500 too. Only a real reply has a response.
  const response = failureSchema.safeParse(error).data?.response;
  if (!response) {
    const cause = codeOf(error) ?? (isTimeout(error) ? 'no answer in time' : api.quote(messageOf(error)));
    return new ForgeError(`${host} cannot be reached (${cause}). The next tick tries again.`);
  }
  const { status, headers, data } = response;
  // A proxy's error page is of no use in a message.
  const said =
    typeof data === 'object' ? api.quote(wordsOf(data) ?? messageOf(error).replace(/ - https?:\/\/\S+$/, '')) : '';
  const exhausted = headers['x-ratelimit-remaining'] === '0' || 'retry-after' in headers || /rate limit/i.test(said);
  if (status === 429 || (status === 403 && exhausted)) return api.limit(headers);

  const reply = { status, said };
  const answer = `${host} answered ${status}${said && `: ${said}`}.`;
  if (status === 401) {
    const remedy = `The token from ${api.tokenSource} has expired or is not valid there. Replace it.`;
    return new ReplyError(`${answer} ${remedy}`, reply, true);
  }
  if (status === 403) return new ReplyError(`${answer} ${weakToken(api)}`, reply, true);
  if (status === 404) return new ReplyError(`${answer} ${unknownRepository(api)}`, reply, true);
  return new ReplyError(status >= 500 ? `${answer} The next tick tries again.` : answer, reply);
}

const oddBodySchema = z.object({
  message: z.union([z.array(z.string()), z.record(z.string(), z.array(z.string()))]).optional(),
  error: z.string().optional(),
  error_description: z.string().optional(),
});

/** The explanations that Octokit cannot word: a list, a list for each field, or OAuth's two keys. */
function wordsOf(data: unknown): string | undefined {
  const { message, error, error_description } = oddBodySchema.safeParse(data).data ?? {};
  if (message === undefined) return error_description ?? error;
  const lists = Array.isArray(message)
    ? message
    : Object.entries(message).map(([field, faults]) => `${field} ${faults.join(', ')}`);
  return lists.join('; ');
}

export function rateLimited({ site }: Address, headers: ReplyHeaders): ForgeError {
  const now = Date.now();
  const after = Number(headers['retry-after']) * SECOND;
  const reset = headers['x-ratelimit-remaining'] === '0' ? Number(headers['x-ratelimit-reset']) * SECOND - now : 0;
  // No limit lasts over an hour, so a wrong clock or header cannot stop the work for days.
  const stated = [after, reset].find((wait) => wait > 0);
  const retryAt = now + Math.min(HOUR, stated ?? MINUTE);
  const until = new Date(retryAt).toISOString().replace(/\.\d+/, '');
  return new ForgeError(`The rate limit of ${site.host} is reached. It is not asked again before ${until}.`, {
    retryAt,
    unstated: stated === undefined,
  });
}

export function weakToken({ address, tokenSource }: Caller): string {
  return `The token from ${tokenSource} is too weak. Use ${address.service.advice.weak}, from an account that can push to ${fullName(address)}.`;
}

export function unknownRepository({ address, tokenSource }: Caller): string {
  return (
    `${fullName(address)} does not exist on ${address.site.host}, or the token from ${tokenSource} cannot see it. ` +
    'Check forge.repo, forge.url and what the token may access.' +
    (address.service.nested && !address.cloud ? ' If the site is served from a folder, forge.url must name it.' : '')
  );
}

export function fullName({ owner, repo }: Address): string {
  return `${owner}/${repo}`;
}

function isTimeout(error: unknown): boolean {
  return /timeout|aborted/i.test(messageOf(error));
}
