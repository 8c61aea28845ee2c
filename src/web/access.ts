import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { SHORTEST_TOKEN } from '../harness/listing.ts';
import { loadConfig } from '../store/config/config-file.ts';
import { refusal } from './requests.ts';
import type { Site } from './site.ts';

export interface Access {
  /** The admin's. */
  token: string;
  /** Names that the server answers to, besides localhost and plain addresses. */
  hosts: string[];
}

/** Keeps out other sites' pages, also one whose name has been pointed at this machine. */
export function sameSite({ hosts }: Access): MiddlewareHandler {
  const known = new Set(['localhost', ...hosts.map((host) => host.toLowerCase())]);
  return async (c, next) => {
    const { hostname, host } = new URL(c.req.url);
    if (!known.has(hostname) && isIP(hostname.replace(/^\[|\]$/g, '')) === 0)
      throw refusal(403, `This server does not answer to "${hostname}". Start it with --allow-host to let it.`);
    const origin = c.req.header('origin');
    if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`)
      throw refusal(403, 'Requests from another origin are refused.');
    await next();
  };
}

/**
 * A browser sends a cookie to every port of a host, such as a development server's. So the cookie only reads, and a
 * change needs the token itself in a header, which the page's script keeps in storage that belongs to this port alone.
 */
export function adminOnly({ token }: Access): MiddlewareHandler {
  const pass = hash(`read ${token}`).toString('base64url');
  return async (c, next) => {
    const cookie = `orchestrator-${new URL(c.req.url).port}`;
    const reads = c.req.method === 'GET' || c.req.method === 'HEAD';
    const linked = reads ? c.req.query('token') : undefined;
    if (linked !== undefined && linked !== token && same(tokenIn(linked), token)) {
      // The page's script keeps the token that the address has.
      return c.redirect(`?${new URLSearchParams({ ...c.req.query(), token }).toString()}`);
    }
    if (same(linked, token)) setCookie(c, cookie, pass, { httpOnly: true, sameSite: 'Lax' });
    else if (!same(bearer(c), token) && !(reads && linked === undefined && same(getCookie(c, cookie), pass)))
      throw refusal(401, 'This needs the admin token. Open the link that orchestrator serve printed.');
    return next();
  };
}

/** People paste the whole link that `serve` printed, or a token with a space after it. */
function tokenIn(pasted: string): string {
  const text = pasted.trim();
  return (URL.canParse(text) && new URL(text).searchParams.get('token')) || text;
}

/** The external harness of this workspace whose token the caller holds. */
export async function callingHarness(c: Context, site: Site | undefined, access: Access): Promise<string> {
  // Until the caller is known, it may learn neither which workspaces exist nor what is wrong with one.
  const [config, env] =
    (site && (await Promise.all([loadConfig(site.root), site.environment()]).catch(() => undefined))) ?? [];
  const given = bearer(c) ?? '';
  const usable = given.length >= SHORTEST_TOKEN && !same(given, access.token);
  const [match, twin] = Object.entries(config?.harnesses ?? {}).filter(
    ([, harness]) => usable && harness.kind === 'external' && same(env?.[harness.token_env]?.trim(), given),
  );
  if (!match) {
    throw refusal(
      401,
      `This needs the bearer token of one of this workspace's external harnesses: at least ${SHORTEST_TOKEN} characters, and not the admin token.`,
    );
  }
  const [alias, { enabled }] = match;
  // The token is all that tells whose work a change is, and so who may review it.
  if (twin) throw refusal(403, `${alias} and ${twin[0]} have the same token. Give each its own.`);
  if (enabled === false) throw refusal(403, `The harness ${alias} is disabled.`);
  return alias;
}

function bearer(c: Context): string | undefined {
  return /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
}

function same(given: string | undefined, expected: string): boolean {
  return given !== undefined && timingSafeEqual(hash(given), hash(expected));
}

function hash(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
