import { oneLine } from '../model/text/text.ts';
import { SECOND } from '../model/time.ts';
import { commitTree } from './commits.ts';
import { git, gitEnvironment, tryGit } from './git.ts';

/** Long enough to touch a hardware key, and short enough for a tick. */
const SIGNER_TIMEOUT = 15 * SECOND;

/** The owner's git is set to sign, and could not. The message has cause and remedy. */
export class SigningError extends Error {
  constructor(cause: string) {
    super(
      `git is set to sign commits, and could not (${cause}). Nobody is there to type a passphrase: ` +
        'unlock the key in ssh-agent or gpg-agent, or give this repository a user.signingKey that has none',
    );
  }
}

export async function signsCommits(root: string): Promise<boolean> {
  return (await tryGit(root, ['config', '--type=bool', 'commit.gpgSign'], { lasting: true })).stdout.trim() === 'true';
}

/**
 * Makes a commit that will be pushed, signed if the owner's own would be, and moves no ref. `commitTree` is for commits
 * that stay here. Throws a `SigningError` rather than wait for a passphrase or make an unsigned commit.
 */
export async function commitToPush(
  root: string,
  tree: string,
  parents: string[],
  message: string,
  env: Record<string, string> = {},
): Promise<string> {
  if (!(await signsCommits(root))) return commitTree(root, tree, parents, message, env);
  const { runProgram } = await import('../os/process/run-program.ts');
  const said = { stdout: '', stderr: '' };
  // Unlike `git`, this gives the signer no terminal to ask on, and ends it along with git.
  const { exitCode, aborted } = await runProgram(
    ['git', 'commit-tree', '--gpg-sign', tree, ...parents.flatMap((parent) => ['-p', parent])],
    {
      cwd: root,
      env: { ...gitEnvironment(env), GPG_TTY: undefined },
      input: `${message.replaceAll('\0', '').trim()}\n`,
      signal: AbortSignal.timeout(SIGNER_TIMEOUT),
      onOutput: (text, stream) => void (said[stream] += text),
      // It may have started gpg-agent.
      keepChildren: true,
    },
  );
  if (aborted) throw new SigningError(`the signer gave no answer in ${SIGNER_TIMEOUT / SECOND} seconds`);
  if (exitCode === 0) return said.stdout.trim();
  // Throws if the fault is not the signer's.
  await commitTree(root, tree, parents, message, env);
  throw new SigningError(oneLine(said.stderr.replace(/^(error|fatal): /gm, ''), 200) || `exit ${exitCode}`);
}

/** Signs a throwaway commit. False if the owner does not sign, and a `SigningError` if the signer fails. */
export async function trySigning(root: string): Promise<boolean> {
  if (!(await signsCommits(root))) return false;
  const emptyTree = await git(root, ['hash-object', '-t', 'tree', '--stdin'], { input: Buffer.alloc(0) });
  await commitToPush(root, emptyTree, [], 'Try the signer');
  return true;
}

/** The trailer that `git commit --signoff` would add. */
export async function signOffLine(root: string): Promise<string> {
  const ident = await git(root, ['var', 'GIT_COMMITTER_IDENT']);
  return `Signed-off-by: ${ident.slice(0, ident.lastIndexOf('>') + 1)}`;
}
