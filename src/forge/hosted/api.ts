import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/rest';
import type * as z from 'zod';
import type { HostingConfig } from '../../config/forge.ts';
import type { Checkout } from '../../git/remote.ts';
import { ForgeError } from '../../model/forge.ts';
import { oneLine } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';
import { proxiedFetch } from '../../os/proxy.ts';
import type { Address } from './address.ts';
import { answered, type Caller, explainFailure, rateLimited, type ReplyHeaders } from './api-errors.ts';
import type { Token } from './token.ts';

/** What an adapter works with. */
export interface Host {
  api: Api;
  checkout: Checkout;
  ci: HostingConfig['ci'];
}

export interface Api extends Caller {
  /** `route` is such as `GET /repos/{owner}/{repo}/pulls/{number}`. A body goes in `data`. Throws only ForgeError. */
  send<T>(route: string, parameters: Parameters, schema: z.ZodType<T>, options?: SendOptions): Promise<Reply<T>>;
  /** Checks the shape of a reply, or of a part of one. */
  parse<T>(data: unknown, schema: z.ZodType<T>): T;
}

type Parameters = Record<string, unknown>;

interface SendOptions {
  /** By default, whatever is not a GET. */
  writes?: boolean;
  /** Leaves the body unread, as a stream. */
  stream?: boolean;
}

interface Reply<T> {
  data: T;
  headers: ReplyHeaders;
}

const ignore = (): void => {};
const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The one way to a hosted forge: each request has a deadline, and each reply a shape. */
export function createApi(address: Address, token: Token, deadline: number = 30 * SECOND): Api {
  const octokit = new Octokit({ baseUrl: address.api, userAgent: 'roadmap-orchestrator', log });
  let limited: ForgeError | undefined;
  let nextWrite = 0;
  let fetching: ReturnType<typeof proxiedFetch> | undefined;

  const ask = async (route: string, parameters: Parameters, stream: boolean): Promise<Reply<unknown>> => {
    try {
      const fetch = await (fetching ??= proxiedFetch());
      // Octokit ignores its own timeout option.
      const request = { signal: AbortSignal.timeout(deadline), parseSuccessResponseBody: !stream, log, fetch };
      const names = route.includes('{owner}') ? { owner: address.owner, repo: address.repo } : {};
      const headers = address.service.headers?.(token.value) ?? { authorization: `token ${token.value}` };
      return await octokit.request(route, { ...names, ...parameters, headers, request });
    } catch (error) {
      throw explainFailure(api, error);
    }
  };

  const api: Api = {
    address,
    tokenSource: token.source,
    async send(route, parameters, schema, { writes = !route.startsWith('GET '), stream = false } = {}) {
      if (limited && Date.now() < (limited.retryAt ?? 0)) throw limited;
      // GitHub asks for a second between writes.
      if (writes && address.cloud) {
        await sleep(Math.max(0, nextWrite - Date.now()));
        nextWrite = Date.now() + SECOND;
      }
      if (token.value === '') await token.renew?.();
      const reply = await ask(route, parameters, stream).catch(async (error: unknown) => {
        if (!answered(error, 401) || !token.renew) throw error;
        await token.renew();
        return ask(route, parameters, stream);
      });
      return { data: api.parse(reply.data, schema), headers: reply.headers };
    },
    parse(data, schema) {
      // Octokit gives a body that was cut off as an empty string, with status 200.
      const parsed = schema.safeParse(data);
      if (parsed.success) return parsed.data;
      const where = parsed.error.issues[0]?.path.join('.');
      throw new ForgeError(
        `${address.site.host} sent a reply that was cut off or is not from a ${address.service.name} API` +
          `${where ? ` (at ${where})` : ''}. If this lasts, check forge.kind and forge.url.`,
      );
    },
    quote: (text) => oneLine(token.value === '' ? text : text.replaceAll(token.value, '***')).replace(/\.$/, ''),
    limit: (headers) => (limited = rateLimited(address, headers)),
  };
  return api;
}
