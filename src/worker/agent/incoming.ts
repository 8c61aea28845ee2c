import { git } from '../../git/git.ts';
import { fenced } from '../../model/text/text.ts';
import type { JobContext } from '../context.ts';

/** For a prompt: the commits that `to` has and `from` lacks. */
export async function incomingCommits({ root }: JobContext, from: string, to: string): Promise<string> {
  return fenced(await git(root, ['log', '--no-merges', '--max-count=30', '--format=%h %s', `${from}..${to}`, '--']));
}
