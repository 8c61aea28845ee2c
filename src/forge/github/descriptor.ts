import { SECOND } from '../../model/time.ts';
import type { Service } from '../hosted/address.ts';
import { hostedForge } from '../hosted/open.ts';

export const GITHUB: Service = {
  name: 'github',
  isKnownHost: (hostname) => /^github\.com$|\.ghe\.com$/.test(hostname),
  isCloud: ({ hostname }) => GITHUB.isKnownHost(hostname),
  api: (root, site) => (GITHUB.isCloud(site) ? `https://api.${site.hostname}` : `${root}/api/v3`),
  tokenVariables: (cloud) => [
    ...(cloud ? [] : ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN']),
    'GITHUB_TOKEN',
    'GH_TOKEN',
  ],
  login: { source: 'gh auth token', token: ({ host }) => askGh(host) },
  advice: {
    missing: 'Run gh auth login, or set GITHUB_TOKEN',
    weak: 'a classic token with the repo scope, or the token of a GitHub App',
  },
};

export const github = hostedForge(GITHUB, async (host) => (await import('./forge.ts')).githubForge(host));

async function askGh(host: string): Promise<string> {
  const { execa } = await import('execa');
  const options = { reject: false, stdin: 'ignore', timeout: 15 * SECOND, windowsHide: true } as const;
  const { failed, stdout } = await execa('gh', ['auth', 'token', '--hostname', host], options);
  return failed ? '' : stdout.trim();
}
