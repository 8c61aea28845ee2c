import { spawnSync } from 'node:child_process';
import type { Remote } from '../../git/remote.ts';
import { codeOf } from '../../model/errors.ts';
import { SECOND } from '../../model/time.ts';

/** So that ssh is asked once a command. */
const realHosts = new WeakMap<Remote, string | undefined>();

/** The web address of a remote, behind any `insteadOf` and ssh alias. `isKnown` tells a forge's own hosts. */
export function siteOf(remote: Remote, isKnown: (hostname: string) => boolean): URL | undefined {
  const sites = [remote.written ?? [], remote.url].flat().flatMap((url) => webUrl(url) ?? []);
  const known = (): URL | undefined => sites.find(({ hostname }) => isKnown(hostname));
  const host = known() ? undefined : realHost(remote);
  const behind = host && webUrl(`ssh://${host}${gitUrl(remote.url)?.pathname}`);
  if (behind) sites.push(behind);
  // A full name that leads elsewhere leads to a mirror or a machine's address, and is still the site's.
  return known() ?? sites.find(({ hostname, port }) => hostname.includes('.') || port !== '') ?? sites.at(-1);
}

/** The web address that goes with a git URL in https, ssh or scp form. A folder has none. */
export function webUrl(text: string): URL | undefined {
  const url = gitUrl(text);
  if (!url) return undefined;
  // The port of ssh says nothing about the port of the site.
  const origin = /^https?:$/.test(url.protocol) ? `${url.protocol}//${url.host}` : `https://${url.hostname}`;
  const web =
    origin.replace(/\/\/(?:www|ssh|altssh|api)\.(github\.com|gitlab\.com|[\w-]+\.ghe\.com)$/i, '//$1') + url.pathname;
  return URL.canParse(web) ? new URL(web) : undefined;
}

function gitUrl(text: string): URL | undefined {
  // One letter before the colon is a Windows drive.
  const full = text.includes('://') ? text : text.replace(/^((?:[^@/]+@)?[^:/\\]{2,}):\/?/, 'ssh://$1/');
  const url = URL.canParse(full) ? new URL(full) : undefined;
  return url?.hostname === '' || url?.protocol === 'file:' ? undefined : url;
}

function realHost(remote: Remote): string | undefined {
  if (!realHosts.has(remote)) realHosts.set(remote, askSsh(remote));
  return realHosts.get(remote);
}

/** `ssh -G` prints the settings for a host, and connects to nothing. */
function askSsh({ url, sshCommand }: Remote): string | undefined {
  const { protocol = '', username = '', hostname = '' } = gitUrl(url) ?? {};
  if (!protocol.includes('ssh')) return undefined;
  const args = ['-G', '--', username === '' ? hostname : `${username}@${hostname}`];
  const ask = (file: string, ...before: string[]): string | undefined => {
    const options = { encoding: 'utf8', timeout: 20 * SECOND, windowsHide: true } as const;
    const { stdout, error } = spawnSync(file, [...before, ...args], options);
    // To guess would be to push past the forge's pull requests.
    if (codeOf(error) === 'ETIMEDOUT')
      throw new Error(`ssh -G ${hostname} did not answer, so the forge is unknown. Set forge.kind and forge.url.`);
    return error ? undefined : /^hostname (\S+)/m.exec(stdout)?.[1];
  };
  const own = process.env['GIT_SSH_COMMAND'] ?? sshCommand;
  return (own && ask('sh', '-c', `${own} "$@"`, 'ssh')) || ask('ssh');
}
