import type { Remote } from '../../git/remote.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import { InputError } from '../../model/errors.ts';
import type { ForgeConfig } from '../../config/forge.ts';

export type HostedKind = 'github' | 'gitea';

/** Where a hosted repository is. */
export interface Address {
  kind: HostedKind;
  /** The site that people browse. It holds no credentials. */
  site: URL;
  api: string;
  owner: string;
  repo: string;
  /** Run by GitHub itself, with its limits on how fast one may write. */
  cloud: boolean;
}

const KNOWN_HOSTS = new Map<string, HostedKind>([
  ['github.com', 'github'],
  ['codeberg.org', 'gitea'],
  ['gitea.com', 'gitea'],
]);

export function knownKind(url: string): HostedKind | undefined {
  return KNOWN_HOSTS.get(webUrl(url)?.hostname ?? '');
}

export function findAddress(kind: HostedKind, config: ForgeConfig, remote: Remote | undefined): Address {
  if (!remote) {
    throw fault(`the ${kind} forge needs a git remote. Add one with git remote add origin URL, or use kind: local.`);
  }
  const remoteUrl = webUrl(remote.url);
  const path = (remoteUrl?.pathname ?? '').replace(/(\.git)?\/*$/, '').split('/');
  const [, owner, repo] = /^([\w.-]+)\/([\w.-]+)$/.exec(config.repo ?? path.slice(-2).join('/')) ?? [];
  if (!owner || !repo) {
    throw fault(`the URL of the remote ${remote.name} names no repository. Set forge.repo to OWNER/NAME.`);
  }
  // What comes before the owner is the folder that the site is served from.
  const site = config.url ? webUrl(config.url) : remoteUrl && new URL(remoteUrl.origin + path.slice(0, -2).join('/'));
  if (!site) {
    throw fault(
      `the URL of the remote ${remote.name} names no server. Set forge.url, such as https://git.example.com.`,
    );
  }
  const cloud = kind === 'github' && /^github\.com$|\.ghe\.com$/.test(site.hostname);
  // People also give the address of the repository itself, or of the API.
  const page = site.origin + site.pathname.replace(/(\.git)?\/*$/, '');
  const root = page.endsWith(`/${owner}/${repo}`) ? page.slice(0, -`/${owner}/${repo}`.length) : page;
  const api = cloud
    ? `https://api.${site.hostname}`
    : `${root.replace(/\/api\/v\d$/, '')}/api/${kind === 'github' ? 'v3' : 'v1'}`;
  return { kind, site, api, owner, repo, cloud };
}

/** The web address that goes with a git URL in https, ssh or scp form. A folder has none. */
function webUrl(text: string): URL | undefined {
  // One letter before the colon is a Windows drive.
  const full = text.includes('://') ? text : text.replace(/^((?:[^@/]+@)?[^:/\\]{2,}):\/?/, 'ssh://$1/');
  if (!URL.canParse(full)) return undefined;
  const { protocol, host, hostname, pathname } = new URL(full);
  if (hostname === '' || protocol === 'file:') return undefined;
  // The port of ssh says nothing about the port of the site.
  const origin = /^https?:$/.test(protocol) ? `${protocol}//${host}` : `https://${hostname}`;
  const web = origin.replace(/\/\/(?:www|ssh|api)\.(github\.com|[\w-]+\.ghe\.com)$/i, '//$1') + pathname;
  return URL.canParse(web) ? new URL(web) : undefined;
}

function fault(message: string): InputError {
  return new InputError(`${CONFIG_PATH}: ${message}`);
}
