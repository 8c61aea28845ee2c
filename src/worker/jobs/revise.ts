import { changedPaths } from '../../git/commits.ts';
import type { Outcome, Work } from '../../model/job.ts';
import { fenced } from '../../model/text/text.ts';
import { askToEdit, commitEdit, markEdit } from '../agent/edit.ts';
import { showChangeToWriter } from '../agent/show-change.ts';
import { readyWorktree } from '../checkout/checkouts.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { emptyCommit, reasonGiven, rewords } from './fix.ts';

const ANSWER_THEM =
  'No gate has failed: these people have read the change, and this round is for them. Do what each asks, with tests, even where it goes beyond the task. A bot only gives leads: confirm each in the code, and pass over those that are wrong. If one only asks a question, or nothing needs to change, change nothing and say `done`. What you write before your last line is shown to them as the answer, so reply to every point.';

/** A fixer does what people have asked for, or says why nothing needs to change. */
export async function revise(context: JobContext, work: Extract<Work, { kind: 'fix' }>): Promise<Outcome> {
  const { sha, failure } = work;
  const { message, briefing } = assignmentOf(context);
  await readyWorktree(context, sha);
  const asked = askToEdit(context, sha, {
    'The change so far': briefing.screened ? await showChangeToWriter(context, sha) : undefined,
    'What to answer now': `${fenced(failure.summary)}\n\n${ANSWER_THEM}`,
  });
  // A bot's lead holds nothing, so a fixer that gives up on it has only said why.
  const summary = await (failure.request === 'leads' ? asked.catch(reasonGiven) : asked);
  const head = await commitEdit(context, 'Revise as asked');
  if (rewords(summary, message) && (await changedPaths(context.root, sha, head)).length === 0)
    return markEdit(context, await emptyCommit(context, head, 'Reword the message'), summary);
  return head === sha ? { kind: 'unchanged', summary } : markEdit(context, head, summary);
}
