import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CONFIG_PATH } from '../config/location.ts';
import { BRANCH_PREFIX } from '../model/branches.ts';
import { InputError } from '../model/errors.ts';
import { someOf } from '../model/text/text.ts';
import { readIfPresent } from '../os/files.ts';
import { keptPath, statePath } from '../os/state-folder.ts';
import { git, gitFailure, gitList, tryGit } from './git.ts';
import { commonDir, OWNER_FILE } from './own/git-dir.ts';
import { type Checkout, type Remote, REMOTE_HEAD, remoteDefaultBranch, sharedRef } from './remote.ts';

/** Finds out the remote's default branch. */
type Ask = (checkout: Checkout) => Promise<string | undefined>;

const USUAL_BASES = ['HEAD', 'main', 'master', 'trunk'];

/** The checkout in which the orchestrator lives, from any folder of it, of a linked worktree or of a task. */
export async function findCheckout(dir: string): Promise<Checkout> {
  if (!existsSync(dir)) throw new InputError(`${dir} does not exist. Give -C the folder of your repository.`);
  // A task's own git config is its agent's, so git is not even asked there.
  const from = ownerOfTaskFolder(realpathSync.native(dir)) ?? dir;
  const args = ['rev-parse', '--show-toplevel', '--git-common-dir'];
  const [found, remotes] = await Promise.all([
    tryGit(from, args),
    tryGit(from, ['config', '--get-regexp', String.raw`^(remote\..*\.url|url\..*\.insteadof|core\.sshcommand)$`]),
  ]);
  if (/not a git repository|must be run in a work tree/.test(found.stderr)) {
    throw new InputError(
      `${resolve(dir)} is not a git repository. Run this in your project's checkout, or name it with -C.`,
    );
  }
  if (found.code !== 0) throw gitFailure(args, found);

  const [top = '', common = ''] = found.stdout.split(/\r?\n/).map((path) => resolve(from, path));
  const root = existsSync(join(common, 'worktrees')) ? await homeAmongWorktrees(top, common) : top;
  return { root, remote: remoteIn(remotes.stdout) };
}

/** `origin`, else the first. Its URL is rewritten as git does it, by the longest `insteadOf`, which saves a process. */
function remoteIn(config: string): Remote | undefined {
  const entries = (pattern: RegExp): Array<{ key: string; value: string }> =>
    [...config.matchAll(pattern)].map(([, key = '', value = '']) => ({ key, value }));
  const all = entries(/^remote\.(.+?)\.url (.+?)\r?$/gm);
  const found = all.find(({ key }) => key === 'origin') ?? all[0];
  if (!found) return undefined;
  const { key: name, value: written } = found;
  const [rule] = entries(/^url\.(.+?)\.insteadof (.+?)\r?$/gm)
    .filter(({ value }) => written.startsWith(value))
    .sort((a, b) => b.value.length - a.value.length);
  const sshCommand = entries(/^(core\.sshcommand) (.+?)\r?$/gm).at(-1)?.value;
  if (!rule) return { name, url: written, sshCommand };
  return { name, url: rule.key + written.slice(rule.value.length), written, sshCommand };
}

function ownerOfTaskFolder(dir: string): string | undefined {
  // For a worktrees folder that is a link to another place, or was left behind by a move. In a copy it names the original.
  let noted: string | undefined;
  for (let folder = dir; folder !== dirname(folder); folder = dirname(folder)) {
    const root = folder.slice(0, -worktreesFolder('').length);
    if (
      folder === worktreesFolder(root) &&
      existsSync(join(root, '.git')) &&
      (hasLedger(root) || existsSync(statePath(root)))
    )
      return root;
    const note = join(folder, '.git', OWNER_FILE);
    const named = existsSync(note) ? readFileSync(note, 'utf8').trimEnd() : undefined;
    if (named !== undefined && existsSync(join(named, '.git')) && hasLedger(named)) noted ??= named;
  }
  return noted;
}

/** The worktree that has the ledger. Before any has, it is the main one, unless only this one has a config. */
async function homeAmongWorktrees(top: string, common: string): Promise<string> {
  if (hasLedger(top)) return top;
  const listing = await gitList(top, ['worktree', 'list', '--porcelain', '-z']);
  const [first = top, ...linked] = listing.flatMap((line) => /^worktree (.*)$/s.exec(line)?.[1] ?? []);
  // A submodule's main worktree is listed as its git folder, which knows the real one.
  const named = resolve(first) === common && (await tryGit(common, ['rev-parse', '--show-toplevel'])).stdout.trim();
  const main = resolve(named || first);
  const home = [main, ...linked.map((path) => resolve(path))].find(hasLedger);
  return home ?? (existsSync(join(main, CONFIG_PATH)) ? main : top);
}

/** Whether the orchestrator has saved a ledger or ticked here. */
function hasLedger(root: string): boolean {
  return existsSync(keptPath(root, 'ledger.copy.json')) || existsSync(statePath(root, 'last-tick.json'));
}

export function worktreesFolder(root: string): string {
  return `${root}.worktrees`;
}

/** The remote's default branch, else one with a usual name, else the one checked out, which the owner has yet to confirm. */
export async function defaultBase(checkout: Checkout): Promise<string> {
  return (await evidentBase(checkout, remoteDefaultBranch)) ?? currentBranch(checkout);
}

/** The remote's default branch as the clone has noted it, which may be long ago. */
export async function notedDefaultBranch(checkout: Checkout): Promise<string | undefined> {
  const { stdout } = await tryGit(checkout.root, ['symbolic-ref', '--quiet', sharedRef(checkout, 'HEAD')]);
  return stdout.trim().slice(sharedRef(checkout, '').length) || undefined;
}

/** Whether the last fetch is sure to have found the remote's HEAD at this branch's commit. It starts no process. */
export async function headIsAt(checkout: Checkout, branch: string): Promise<boolean> {
  const common = await commonDir(checkout.root);
  const refs = [REMOTE_HEAD, sharedRef(checkout, branch)];
  const [head, tip] = await Promise.all(refs.map((ref) => readIfPresent(join(common, ref))));
  return head !== undefined && head === tip;
}

/** The base for a config that names none. The owner may be on any branch, so theirs only counts if it is the only one. */
export async function unstatedBase(checkout: Checkout, ask: Ask = remoteDefaultBranch): Promise<string> {
  const evident = await evidentBase(checkout, ask);
  if (evident !== undefined) return evident;
  const prefix = sharedRef(checkout, '');
  const branches = (await git(checkout.root, ['for-each-ref', '--format=%(refname)', prefix]))
    .split('\n')
    .map((ref) => ref.slice(prefix.length))
    .filter((name) => name !== '' && !name.startsWith(BRANCH_PREFIX));
  if (branches.length <= 1) return branches[0] ?? currentBranch(checkout);
  throw new InputError(
    `${CONFIG_PATH}: any of ${someOf(branches)} could be the branch to merge into.\nName it there, such as base: ${branches[0]}.`,
  );
}

/** The tip, as last fetched, of the named base or else of the usual one. It asks no remote. */
export async function fetchedBaseTip(checkout: Checkout, base: string | undefined): Promise<string | undefined> {
  const refs = (base === undefined ? USUAL_BASES : [base]).map((name) => sharedRef(checkout, name));
  const { stdout } = await tryGit(checkout.root, ['for-each-ref', '--count=1', '--format=%(objectname)', ...refs]);
  return stdout.trim() || undefined;
}

async function evidentBase(checkout: Checkout, ask: Ask): Promise<string | undefined> {
  const { root, remote } = checkout;
  const prefix = sharedRef(checkout, '');
  // Every tick asks, and after any fetch that moved the base these two files answer without a process.
  const common = await commonDir(root);
  const noted = /^ref: (.+)/.exec((await readIfPresent(join(common, `${prefix}HEAD`))) ?? '')?.[1];
  if (noted?.startsWith(prefix) && existsSync(join(common, noted))) return noted.slice(prefix.length);

  const usual = USUAL_BASES.map((name) => prefix + name);
  const { stdout } = await tryGit(root, ['for-each-ref', '--format=%(refname) %(symref)', ...usual]);
  const refs = new Map(stdout.split('\n').map((line) => [line.split(' ')[0], line.split(' ')[1]]));
  const named = refs.get(`${prefix}HEAD`)?.slice(prefix.length);
  if (named) return named;

  const asked = remote && (await ask(checkout).catch(() => undefined));
  const known = usual.find((ref) => refs.has(ref))?.slice(prefix.length);
  return asked ?? known;
}

async function currentBranch({ root }: Checkout): Promise<string> {
  return (await tryGit(root, ['branch', '--show-current'])).stdout.trim() || 'main';
}
