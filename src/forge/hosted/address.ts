import type { ForgeConfig, ForgeKind } from '../../config/forge.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import type { Remote } from '../../git/remote.ts';
import { InputError } from '../../model/errors.ts';
import { siteOf, webUrl } from './remote-url.ts';

/** What sets one hosting service apart, before any request is made. */
export interface Service {
  name: ForgeKind;
  /** Whether a remote on this host is taken for this service. */
  isKnownHost: (hostname: string) => boolean;
  /** Whether the service's makers run this site themselves. */
  isCloud(site: URL): boolean;
  /** `root` is the site's address, with no slash at its end. */
  api(root: string, site: URL): string;
  /** Whether an owner may be a group within groups. */
  nested?: boolean;
  /** What carries the token to its API, if not `Authorization: token`. */
  headers?(token: string): Record<string, string>;
  /** The user name that goes with the token for git, if not `x-access-token`. */
  gitUser?: string;
  /** The variables that usually hold its token, in order of preference. */
  tokenVariables(cloud: boolean): string[];
  /** Its own command's login, where no variable is set. */
  login?: { source: string; token(site: URL): Promise<string> };
  /** For messages: how to give it a token, and what kind of token is strong enough. */
  advice: { missing: string; weak: string };
}

/** Where a hosted repository is. */
export interface Address {
  service: Service;
  /** The site that people browse. It holds no credentials. */
  site: URL;
  api: string;
  /** With subgroups, the whole path before the repository's name. */
  owner: string;
  repo: string;
  /** Run by the service's makers, with their limits on how fast one may write. */
  cloud: boolean;
}

export function findAddress(service: Service, config: ForgeConfig, remote: Remote | undefined): Address {
  if (!remote) {
    throw fault(
      `the ${service.name} forge needs a git remote. Add one with git remote add origin URL, or use kind: local.`,
    );
  }
  // With both given, nothing need be asked of ssh.
  const remoteUrl = config.url && config.repo ? undefined : siteOf(remote, service.isKnownHost);
  const path = (remoteUrl?.pathname ?? '').replace(/(\.git)?\/*$/, '');
  const name = config.repo ?? (service.nested ? nestedName(path, config, remote) : path.split('/').slice(-2).join('/'));
  const [, owner, repo] = /^([\w.-]+(?:\/[\w.-]+)*)\/([\w.-]+)$/.exec(name) ?? [];
  if (!owner || !repo) {
    throw fault(`the URL of the remote ${remote.name} names no repository. Set forge.repo to OWNER/NAME.`);
  }
  if (owner.includes('/') && !service.nested) throw fault(`forge.repo must be OWNER/NAME on ${service.name}.`);
  // What comes before the owner is the folder that the site is served from.
  const isElsewhere = service.nested && !path.endsWith(`/${name}`);
  const folder = isElsewhere ? '' : path.split('/').slice(0, -name.split('/').length).join('/');
  const site = config.url ? webUrl(config.url) : remoteUrl && new URL(remoteUrl.origin + folder);
  if (!site) {
    throw fault(
      `the URL of the remote ${remote.name} names no server. Set forge.url, such as https://git.example.com.`,
    );
  }
  // People also give the address of the repository itself, or of the API.
  const page = site.origin + site.pathname.replace(/(\.git)?\/*$/, '');
  const root = page.endsWith(`/${owner}/${repo}`) ? page.slice(0, -`/${owner}/${repo}`.length) : page;
  const api = service.api(root.replace(/\/api\/v\d$/, ''), site);
  return { service, site, api, owner, repo, cloud: service.isCloud(site) };
}

/** Nothing in a remote's path tells the site's folder from a group, so only forge.url can. Over ssh there is no folder. */
function nestedName(path: string, { url }: ForgeConfig, remote: Remote): string {
  const folder = (webUrl(url ?? '')?.pathname ?? '').replace(/(\/api\/v\d)?\/*$/, '');
  const isInFolder = /^https?:/i.test(remote.url) && path.startsWith(`${folder}/`);
  return path.slice(isInFolder ? folder.length + 1 : 1);
}

function fault(message: string): InputError {
  return new InputError(`${CONFIG_PATH}: ${message}`);
}
