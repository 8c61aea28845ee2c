import type { Service } from '../hosted/address.ts';
import { hostedForge } from '../hosted/open.ts';

export const GITLAB: Service = {
  name: 'gitlab',
  isKnownHost: (hostname) => hostname === 'gitlab.com',
  isCloud: ({ hostname }) => GITLAB.isKnownHost(hostname),
  api: (root) => `${root}/api/v4`,
  nested: true,
  // Unlike PRIVATE-TOKEN, this takes an OAuth token too, and is dropped on a redirect to another host.
  headers: (token) => ({ authorization: `Bearer ${token}`, accept: '*/*' }),
  gitUser: 'oauth2',
  tokenVariables: () => ['GITLAB_TOKEN', 'GITLAB_ACCESS_TOKEN'],
  advice: {
    missing: 'Set GITLAB_TOKEN to an access token with the api scope',
    weak: 'a token with the api scope and the Developer role or higher',
  },
};

export const gitlab = hostedForge(GITLAB, async (host) => (await import('./forge.ts')).gitlabForge(host));
