import type { ForgeKind, HostingConfig } from '../config/forge.ts';
import type { Checkout, Remote } from '../git/remote.ts';
import type { ForgeDescriptor } from './descriptor.ts';
import { gitea } from './gitea/descriptor.ts';
import { github } from './github/descriptor.ts';
import { webUrl } from './hosted/address.ts';
import { local } from './local.ts';

const FORGES: Record<ForgeKind, ForgeDescriptor> = { local, github, gitea };

/** As configured, else from the host that `forge.url` or the remote names. An unknown host is plain git. */
export function forgeKind({ forge }: Pick<HostingConfig, 'forge'>, remote: Remote | undefined): ForgeKind {
  const host = webUrl(forge.url ?? remote?.url ?? '')?.hostname ?? '';
  return (
    forge.kind ?? (Object.keys(FORGES) as ForgeKind[]).find((kind) => FORGES[kind].hosts.includes(host)) ?? 'local'
  );
}

/** The configured forge, and the checkout with whatever git needs to reach it. */
export function openForge(config: HostingConfig, checkout: Checkout): ReturnType<ForgeDescriptor['open']> {
  return FORGES[forgeKind(config, checkout.remote)].open(config, checkout);
}

/** The environment variables that may hold a forge's token. */
export function tokenVariables({ forge }: Pick<HostingConfig, 'forge'>): string[] {
  return [...new Set([forge.token_env ?? [], ...Object.values(FORGES).map((one) => one.tokenVariables)].flat())];
}
