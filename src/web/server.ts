import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { SHORTEST_TOKEN } from '../harness/listing.ts';
import { codeOf, InputError, messageOf } from '../model/errors.ts';
import { noteDashboard } from '../report/notices/links.ts';
import { buildApp } from './app.ts';
import { openSites } from './site.ts';

export interface ServerOptions {
  port: number;
  host: string;
  allowHost: string[];
}

export interface Server {
  /** With the admin token in it. */
  url: string;
  names: string[];
  /** It listens on more than loopback. */
  exposed: boolean;
}

/** Serves the workspaces, each given as `DIR` or `NAME=DIR`, until the process ends. */
export async function startServer(dirs: string[], { port, host, allowHost }: ServerOptions): Promise<Server> {
  const token = adminToken();
  const sites = await openSites(dirs);
  const app = buildApp(sites, { token, hosts: [host, ...allowHost] });
  // The forge's and the harnesses' clients in this process rely on Node's own Request and Response.
  const server = serve({ fetch: app.fetch, port, hostname: host, overrideGlobalObjects: false });
  await once(server, 'listening').catch((error: unknown) => {
    throw new InputError(
      codeOf(error) === 'EADDRINUSE'
        ? `Port ${port} is in use. Choose another with --port, or let --port 0 pick one.`
        : `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Check --host and --port.`,
    );
  });
  const bound = server.address() as AddressInfo;
  const name = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  const origin = `http://${['0.0.0.0', '::'].includes(host) ? (allowHost[0] ?? name) : name}:${bound.port}`;
  // A notice can do without its link.
  for (const site of sites) await noteDashboard(site.root, `${origin}/w/${site.name}`).catch(() => undefined);
  return {
    url: `http://${name}:${bound.port}/?token=${encodeURIComponent(token)}`,
    names: sites.map((site) => site.name),
    exposed: !/^(127\.|::1$)/.test(bound.address),
  };
}

function adminToken(): string {
  const given = process.env.ORCHESTRATOR_ADMIN_TOKEN;
  // No program that this process starts may inherit it.
  delete process.env.ORCHESTRATOR_ADMIN_TOKEN;
  if (!given) return randomBytes(24).toString('base64url');
  if (given.length >= SHORTEST_TOKEN && /^[!-~]+$/.test(given)) return given;
  throw new InputError(
    `ORCHESTRATOR_ADMIN_TOKEN must be at least ${SHORTEST_TOKEN} ASCII characters, with no space. Unset it to get a random token.`,
  );
}
