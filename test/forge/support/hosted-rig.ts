import { onTestFinished, vi } from 'vitest';
import { openForge } from '../../../src/forge/registry.ts';
import type { HostedRig, Site } from '../hosted-contract.ts';
import { emptyCheckout, gitRepository } from './clone.ts';

/** An empty repository on a server. */
export interface Hosted {
  kind: 'github' | 'gitea' | 'gitlab';
  /** For git. */
  url: string;
  tokens: { owner: string; reader: string; expired: string };
  site: Site;
  /** Where the forge requires no check by name, `site.protect` adds the names to this list, which is the config's `ci`. */
  named?: string[];
}

/** Opens the forge as a user's config would: with a kind, a token's variable, and the remote's URL. */
export async function hostedRig({ kind, url, tokens, site, named }: Hosted): Promise<HostedRig> {
  const checkout = await emptyCheckout(url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const open = ({ ci = named ?? 'auto', repo, token }: Parameters<HostedRig['reopen']>[0]) => {
    vi.stubEnv('FORGE_TOKEN', tokens[token ?? 'owner']);
    return openForge({ forge: { kind, repo, token_env: 'FORGE_TOKEN' }, ci }, checkout);
  };
  const { forge, checkout: reaching } = await open({});
  const repository = await gitRepository(reaching);
  return {
    forge,
    repository,
    site,
    verdictsNameCommits: kind !== 'gitlab',
    reopen: async (changes) => (await open(changes)).forge,
  };
}
