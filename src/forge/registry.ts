import type { Config } from '../config/config.ts';
import type { Checkout } from '../git/remote.ts';
import type { Forge } from '../model/forge.ts';
import { forgeKind, openHostedForge } from './hosted/open.ts';
import { localForge } from './local.ts';

/** The configured forge, and the checkout with whatever git needs to reach it. */
export async function openForge(config: Config, checkout: Checkout): Promise<{ forge: Forge; checkout: Checkout }> {
  const { root, remote } = checkout;
  if (forgeKind(config, remote) === 'local') return { forge: localForge(checkout), checkout };
  const { forge, gitEnv } = await openHostedForge(config, checkout);
  return { forge, checkout: { root, remote: remote && { ...remote, env: gitEnv } } };
}
