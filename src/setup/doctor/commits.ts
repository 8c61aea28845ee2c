import { git, tryGit } from '../../git/git.ts';
import { isLfsSetUp, tracksWithLfs } from '../../git/lfs.ts';
import { trySigning } from '../../git/signing.ts';
import { messageOf } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { oneLine } from '../../model/text/text.ts';
import { type DoctorContext, fail, ok } from './check.ts';

/** Signs a throwaway commit as a job would. Silent where the owner does not sign. */
export async function checkSigning({ root }: DoctorContext): Promise<Finding[]> {
  try {
    return (await trySigning(root)) ? [ok('signing', 'commits are signed, and no passphrase is asked for')] : [];
  } catch (error) {
    return [fail('signing', `${messageOf(error)}.`)];
  }
}

/** Silent where the base keeps nothing in Git LFS. */
export async function checkLfs({ root, view }: DoctorContext): Promise<Finding[]> {
  if (!view || !(await tracksWithLfs(root, view.world.git.tip))) return [];
  const problem = (cause: string, remedy: string): Finding[] => [
    fail('lfs', `.gitattributes keeps files in Git LFS, but ${cause}. ${remedy}`),
  ];
  if ((await tryGit(root, ['lfs', 'version'])).code !== 0)
    return problem('git-lfs is not on PATH', 'Install it, then run: git lfs install');
  if (!(await isLfsSetUp(root)))
    return problem('git is not set up for it, and would commit them whole', 'Run: git lfs install');
  try {
    await git(root, ['lfs', 'clean'], { input: 'doctor\n' });
    return [ok('lfs', 'Git LFS works, and its files are uploaded before each push')];
  } catch (error) {
    return problem(oneLine(messageOf(error)), 'See what `git lfs env` says.');
  }
}
