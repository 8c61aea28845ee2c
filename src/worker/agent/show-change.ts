import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '../../git/git.ts';
import { fenced } from '../../model/text.ts';
import type { JobContext } from '../context.ts';
import { baseUnder } from './edit.ts';

const IN_A_PROMPT = 200_000;
const WHOLE_DIFF = 'ORCHESTRATOR-CHANGE.diff';

/** The change's diff for a prompt. One that is too long is also put, whole, in the reader's scratch checkout. */
export async function showChange(context: JobContext, sha: string, scratch: string): Promise<string> {
  const range = [await baseUnder(context, sha), sha];
  const diff = await git(context.root, ['diff-tree', '-r', '--patch', '--stat', '--find-renames', ...range]);
  if (diff.length <= IN_A_PROMPT) return fenced(diff, 'diff');
  await writeFile(join(scratch, WHOLE_DIFF), diff);
  return `This is only the start. Read all of it in ${WHOLE_DIFF}, in your working directory.\n\n${fenced(diff.slice(0, IN_A_PROMPT), 'diff')}`;
}
