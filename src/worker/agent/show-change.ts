import { join } from 'node:path';
import { git } from '../../git/git.ts';
import { fenced } from '../../model/text.ts';
import { removeTree } from '../../os/files.ts';
import { readPart } from '../../os/lines.ts';
import type { JobContext } from '../context.ts';
import { baseUnder } from './edit.ts';

const IN_A_PROMPT = 200_000;
const WHOLE_DIFF = 'ORCHESTRATOR-CHANGE.diff';

/** The change's diff for a prompt. One that is too long is also put, whole, in the reader's scratch checkout. */
export async function showChange(context: JobContext, sha: string, scratch: string): Promise<string> {
  const range = [await baseUnder(context, sha), sha];
  const file = join(scratch, WHOLE_DIFF);
  // Through a file, since a change may add any amount of text. The change may also have put a link in its place.
  await removeTree(file);
  await git(context.root, ['diff-tree', '-r', '--patch', '--stat', '--find-renames', `--output=${file}`, ...range]);
  const { text, whole } = await readPart(file, 'start', IN_A_PROMPT);
  if (!whole)
    return `This is only the start. Read all of it in ${WHOLE_DIFF}, in your working directory.\n\n${fenced(text, 'diff')}`;
  await removeTree(file);
  return fenced(text, 'diff');
}
