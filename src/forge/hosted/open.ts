import type { Config } from '../../config/config.ts';
import type { Checkout, Remote } from '../../git/remote.ts';
import type { Forge } from '../../model/forge.ts';
import { findAddress, type HostedKind, knownKind } from './address.ts';
import { findToken, gitEnvironment, TOKEN_VARIABLES } from './token.ts';

/** As configured, else from the host that `forge.url` or the remote names. An unknown host is plain git. */
export function forgeKind({ forge }: Pick<Config, 'forge'>, remote: Remote | undefined): 'local' | HostedKind {
  return forge.kind ?? knownKind(forge.url ?? remote?.url ?? '') ?? 'local';
}

/** Finds the repository and the token, and makes no request. `gitEnv` lets git fetch and push with that token. */
export async function openHostedForge(
  config: Pick<Config, 'forge' | 'ci'>,
  checkout: Checkout,
): Promise<{ forge: Forge; gitEnv: Record<string, string> }> {
  const kind = forgeKind(config, checkout.remote);
  if (kind === 'local') throw new Error('The local forge is not hosted.');
  const address = findAddress(kind, config.forge, checkout.remote);
  const token = await findToken(address, config.forge.token_env);
  const gitEnv = gitEnvironment(address, checkout.remote?.url ?? '', token.value);
  const remote = checkout.remote && { ...checkout.remote, env: { ...checkout.remote.env, ...gitEnv } };

  const { createApi } = await import('./api.ts');
  const host = { api: createApi(address, token), checkout: { ...checkout, remote }, ci: config.ci };
  const forge =
    kind === 'github'
      ? (await import('../github/forge.ts')).githubForge(host)
      : (await import('../gitea/forge.ts')).giteaForge(host);
  return { forge, gitEnv };
}

/** The environment variables that may hold a forge's token. */
export function tokenVariables({ forge }: Pick<Config, 'forge'>): string[] {
  return [...new Set([forge.token_env ?? [], ...Object.values(TOKEN_VARIABLES)].flat())];
}
