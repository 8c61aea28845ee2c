import { messageOf } from '../model/errors.ts';
import { PushError, SecretPushError } from '../model/forge.ts';
import { someOf } from '../model/text/text.ts';
import { MINUTE } from '../model/time.ts';
import { git, gitFailure, type GitResult, tryGit } from './git.ts';
import { pushLfsObjects } from './lfs.ts';

/** The owner's checkout and the remote that it works with, if it has one. */
export interface Checkout {
  root: string;
  remote?: Remote;
}

export interface Remote {
  name: string;
  /** As git uses it. May hold credentials: pass it through `withoutCredentials` before showing it. */
  url: string;
  /** As the config has it, where `insteadOf` rewrites that. */
  written?: string;
  /** `core.sshCommand`. */
  sshCommand?: string;
  /** What git needs in its environment to reach the remote with the forge's token. */
  env?: Record<string, string>;
  /** The same for Git LFS. */
  lfsEnv?: Record<string, string>;
}

/** Where the remote's HEAD was at the last fetch. A fetch cannot tell which branch that is. */
export const REMOTE_HEAD = 'refs/orchestrator/remote/HEAD';

/** The ref that stands for a branch of the remote. With no remote, the local branch is the shared one. */
export function sharedRef({ remote }: Checkout, branch: string): string {
  return remote ? `refs/remotes/${remote.name}/${branch}` : `refs/heads/${branch}`;
}

/**
 * Fetches the branches that start with one of `prefixes`, and forgets those that the remote no longer has. True if
 * any of them has moved or, `withHead`, the remote's HEAD has.
 */
export async function fetchBranches(
  checkout: Checkout,
  prefixes: string[],
  { withHead = false } = {},
): Promise<boolean> {
  if (!checkout.remote) return false;
  // A pattern, unlike a plain name, does not fail when its branch is missing.
  const refspecs = prefixes.map((prefix) => `+refs/heads/${prefix}*:${sharedRef(checkout, prefix)}*`);
  if (withHead) refspecs.push(`+HEAD*:${REMOTE_HEAD}*`);
  const flags = ['--prune', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  const args = ['fetch', ...flags, checkout.remote.name, ...refspecs];
  const result = await attempt(checkout, args);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stderr.includes(' -> ');
}

/** Has the next fetch report the remote's HEAD as moved. */
export async function forgetRemoteHead({ root }: Checkout): Promise<void> {
  await tryGit(root, ['update-ref', '-d', REMOTE_HEAD]);
}

/** Asks the remote, and writes nothing. */
export async function remoteTip(checkout: Checkout, branch: string): Promise<string | undefined> {
  return (await remoteTips(checkout, [branch])).get(branch);
}

export async function remoteTips(checkout: Checkout, branches: string[]): Promise<Map<string, string>> {
  const refs = branches.map((branch) => `refs/heads/${branch}`);
  const listing = await reach(checkout, ['ls-remote', checkout.remote?.name ?? '.', ...refs]);
  return new Map(
    [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, sha = '', branch = '']) => [branch, sha]),
  );
}

/** The branch that the remote's HEAD names. */
export async function remoteDefaultBranch(checkout: Checkout): Promise<string | undefined> {
  const listing = await reach(checkout, ['ls-remote', '--symref', checkout.remote?.name ?? '.', 'HEAD']);
  return /^ref: refs\/heads\/(\S+)\tHEAD/m.exec(listing)?.[1];
}

/** Never by force: the remote refuses a head that lacks one of its commits. */
export async function pushBranch(checkout: Checkout, branch: string, sha: string): Promise<void> {
  const { root, remote } = checkout;
  if (!remote) return;
  try {
    await pushLfsObjects(root, remote, sha);
    await reach(checkout, ['push', '--quiet', remote.name, `${sha}:refs/heads/${branch}`]);
  } catch (error) {
    throw refusal(messageOf(error));
  }
}

/** GitHub's push protection names the files and the links that lift it only after a page of other words. */
function refusal(said: string): PushError {
  if (!/push cannot contain secrets/i.test(said)) return new PushError(said);
  const found = [...said.matchAll(/—— (.+?) —+[^]*?path: (.*\S)[^]*?(?=—— \S|$)/g)];
  const places = found.map(([block, kind]) => {
    const paths = new Set([...block.matchAll(/path: (.*\S)/g)].map(([, path]) => path ?? ''));
    const link = /https:\S+\/unblock-secret\/\S+/.exec(block)?.[0];
    return `${kind} in ${someOf([...paths])}${link ? ` (to allow it: ${link} )` : ''}`;
  });
  const code = /\bGH\d{3}\b/.exec(said)?.[0];
  return new SecretPushError(
    `the forge's push protection${code ? ` (${code})` : ''} found ${places.join('; ') || 'a secret'}`,
  );
}

/** Moves a remote branch, or with an empty `to` deletes it, only if it is still at `from`. False if it is not. */
export async function pushIfAt(checkout: Checkout, branch: string, from: string, to: string): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const args = [
    'push',
    '--porcelain',
    `--force-with-lease=${ref}:${from}`,
    checkout.remote?.name ?? '.',
    `${to}:${ref}`,
  ];
  const result = await attempt(checkout, args);
  if (result.code === 0) return true;
  if ((await remoteTip(checkout, branch)) !== from) return false;
  const stderr = `${/^!.*$/m.exec(result.stdout)?.[0] ?? ''}\n${result.stderr}`;
  throw new PushError(gitFailure(args, { ...result, stderr }).message);
}

/** False if the branch is at another commit, and so stays. */
export async function deleteIfAt(checkout: Checkout, branch: string, sha: string): Promise<boolean> {
  return (await pushIfAt(checkout, branch, sha, '')) || (await remoteTip(checkout, branch)) === undefined;
}

async function reach({ root, remote }: Checkout, args: string[]): Promise<string> {
  return git(root, args, { env: remote?.env, timeout: 2 * MINUTE });
}

async function attempt({ root, remote }: Checkout, args: string[]): Promise<GitResult> {
  return tryGit(root, args, { env: remote?.env, timeout: 2 * MINUTE });
}
