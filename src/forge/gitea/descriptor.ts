import type { Service } from '../hosted/address.ts';
import { hostedForge } from '../hosted/open.ts';

export const GITEA: Service = {
  name: 'gitea',
  isKnownHost: (hostname) => ['codeberg.org', 'gitea.com'].includes(hostname),
  isCloud: () => false,
  api: (root) => `${root}/api/v1`,
  tokenVariables: () => ['GITEA_TOKEN', 'FORGEJO_TOKEN'],
  advice: { missing: 'Set GITEA_TOKEN', weak: 'a token with the write:repository scope' },
};

export const gitea = hostedForge(GITEA, async (host) => (await import('./forge.ts')).giteaForge(host));
