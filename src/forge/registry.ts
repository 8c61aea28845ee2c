import type { ForgeKind, HostingConfig } from '../config/forge.ts';
import type { Checkout, Remote } from '../git/remote.ts';
import type { ForgeDescriptor } from './descriptor.ts';
import { gitea } from './gitea/descriptor.ts';
import { github } from './github/descriptor.ts';
import { gitlab } from './gitlab/descriptor.ts';
import { siteOf, webUrl } from './hosted/remote-url.ts';
import { local } from './local.ts';

const FORGES: Record<ForgeKind, ForgeDescriptor> = { local, github, gitea, gitlab };

/** As configured, else from the host that `forge.url` or the remote names. An unknown host is plain git. */
export function forgeKind({ forge }: Pick<HostingConfig, 'forge'>, remote: Remote | undefined): ForgeKind {
  return forge.kind ?? kindAt(hostOf({ forge }, remote) ?? '') ?? 'local';
}

/** The remote's host, if it is taken for plain git only because nothing says what runs there. */
export function unknownHost({ forge }: Pick<HostingConfig, 'forge'>, remote: Remote | undefined): string | undefined {
  const host = forge.kind ? undefined : hostOf({ forge }, remote);
  return host === undefined || kindAt(host) ? undefined : host;
}

/** The configured forge, and the checkout with whatever git needs to reach it. */
export function openForge(config: HostingConfig, checkout: Checkout): ReturnType<ForgeDescriptor['open']> {
  return FORGES[forgeKind(config, checkout.remote)].open(config, checkout);
}

/** The environment variables that may hold a forge's token. */
export function tokenVariables({ forge }: Pick<HostingConfig, 'forge'>): string[] {
  return [...new Set([forge.token_env ?? [], ...Object.values(FORGES).map((one) => one.tokenVariables)].flat())];
}

function hostOf({ forge }: Pick<HostingConfig, 'forge'>, remote: Remote | undefined): string | undefined {
  return (forge.url ? webUrl(forge.url) : remote && siteOf(remote, (host) => kindAt(host) !== undefined))?.hostname;
}

function kindAt(hostname: string): ForgeKind | undefined {
  return (Object.keys(FORGES) as ForgeKind[]).find((kind) => FORGES[kind].isKnownHost(hostname));
}
