import { join } from 'node:path';
import { fastForward } from '../../git/own/commit-work.ts';
import { changedPaths } from '../../git/commits.ts';
import type { Failure, Outcome, Work } from '../../model/job.ts';
import { proposedMessage } from '../../model/message/proposed.ts';
import { describeFlag } from '../../model/screen.ts';
import { fenced, printable, tail } from '../../model/text/text.ts';
import { readIfPresent } from '../../os/files.ts';
import { readPart } from '../../os/lines.ts';
import { jobFolder } from '../../store/job-folder.ts';
import { agentIn, answerOf, ask } from '../agent/ask.ts';
import { readyWorktree, scratchAt } from '../checkout/checkouts.ts';
import { assignmentOf, failure, type JobContext, Stopped } from '../context.ts';
import { askToEdit, baseUnder, commitEdit, markEdit } from '../agent/edit.ts';
import { hostedLog } from '../agent/hosted-log.ts';
import { showIncoming } from '../agent/incoming.ts';
import { buildPrompt, type Sections } from '../agent/prompt.ts';
import { showChange, showChangeToWriter } from '../agent/show-change.ts';
import { PUT_IT_BACK, WEAK_TESTS } from '../audit/words-for-agents.ts';
import { FINDINGS } from './review.ts';
import { ownCommit } from '../checkout/own-commit.ts';

const LOG_TOLD = 20_000;

const CLASH =
  'This change passed until these commits of the base were merged into it. Look there for the cause, such as something that one side renamed and the other uses. They have shipped: keep what they do, and make the two fit. You may adapt a test that came in with them where the task calls for it, as a rename does. Say so, since a reviewer judges that.';

const NOT_DONE_AFTER_ALL =
  'The change touches only the roadmap, as if the task were done already, and that has not held. Write what the task still lacks, with its tests.';

const TAKE_OUT =
  "Take these out of the files. Replace a secret with a placeholder that has no token's shape, or read it from the environment; never repeat, split or encode it. Remove caches and build output with `git rm`, and have git ignore them. Of two names that differ by case, rename the one that this change adds, and all that refers to it. Leave the history alone: the commits that were never pushed are made into one after you. If the task needs one of these as it is, leave it and say why. The owner then decides.";

/** The diagnoser finds the root cause, and a fresh fixer mends it. Verify and a sign-off follow as jobs of their own. */
export async function fix(context: JobContext, work: Extract<Work, { kind: 'fix' }>): Promise<Outcome> {
  await readyWorktree(context, work.sha);
  if (work.cause === 'screen') return takeOut(context, work);
  if (work.failure.held) return putBack(context, work);
  const sections = {
    'The base has moved':
      work.failure.clash &&
      `${CLASH}\n\n${await showIncoming(context, work.failure.clash.soundAt, await baseUnder(context, work.sha))}`,
    'What failed': `${fenced(work.failure.summary)}\n\n${work.cause === 'audit' ? weakTests(work.failure) : await detailsOf(context, work.failure, work.sha)}`,
  };
  const diagnosis = await diagnose(context, work.sha, sections);
  const asked = askToEdit(context, work.sha, {
    'Nothing has been changed yet': assignmentOf(context).unchanged ? NOT_DONE_AFTER_ALL : undefined,
    'The change so far': await showChangeToWriter(context, work.sha),
    ...sections,
    'The diagnosis': diagnosis && fenced(tail(diagnosis, LOG_TOLD)),
  });
  const summary = await (work.failure.advisory ? asked.catch(reasonGiven) : asked);
  const head = await commitEdit(context, `Fix: ${work.failure.summary}`);
  if ((await changedPaths(context.root, work.sha, head)).length > 0) return markEdit(context, head, summary);
  // A review, or a check of the title, may have found fault with the message alone.
  if ((work.cause === 'review' || work.failure.hostedCi) && rewords(summary, assignmentOf(context).message))
    return markEdit(context, await emptyCommit(context, head, 'Reword the message'), summary);
  // Checks can flake, and a refactoring's tests cannot fail. A BLOCK or a FAIL is not asked for again.
  if (work.cause !== 'ci' && work.cause !== 'audit')
    throw failure('the fixer said that it was done, but changed nothing');
  if (head !== work.sha) return markEdit(context, head, summary);
  if (!work.failure.needsPush) return { kind: 'unchanged', summary };
  return markEdit(context, await emptyCommit(context, head, 'Run CI again'), summary);
}

/** The fixer is not shown the change, which has the secret in it. What it leaves standing goes to the owner. */
async function takeOut(context: JobContext, work: Extract<Work, { kind: 'fix' }>): Promise<Outcome> {
  const { sha } = work;
  const found = work.failure.flags?.map(describeFlag).join('\n') ?? work.failure.summary;
  const summary = await askToEdit(context, sha, { 'What must not be pushed': `${fenced(found)}\n\n${TAKE_OUT}` });
  const head = await commitEdit(context, assignmentOf(context).task.title);
  return head === sha ? { kind: 'unchanged', summary } : markEdit(context, head, summary);
}

/** The round before a hold. */
async function putBack(context: JobContext, work: Extract<Work, { kind: 'fix' }>): Promise<Outcome> {
  const { sha } = work;
  const summary = await askToEdit(context, sha, {
    'The change so far': await showChangeToWriter(context, sha),
    'What the change loses': `${fenced(work.failure.summary)}\n\n${PUT_IT_BACK}`,
  }).catch(reasonGiven);
  const head = await commitEdit(context, 'Put back what the tests had');
  return head === sha ? { kind: 'unchanged', summary } : markEdit(context, head, summary);
}

/** Where an agent may leave things as they are, one that answers that it is blocked has only said why. */
export function reasonGiven(error: unknown): string {
  if (error instanceof Stopped && error.outcome.kind === 'blocked') return error.outcome.reason;
  throw error;
}

function weakTests({ output }: Failure): string {
  return output ? `${WEAK_TESTS}\n\nNothing noticed these:\n\n${fenced(output)}` : WEAK_TESTS;
}

/** The same message again would only ask a reviewer twice. */
export function rewords(summary: string, current = ''): boolean {
  const proposed = proposedMessage(summary);
  const bare = (message: string): string =>
    message
      .replace(/^Task: .*/m, '')
      .replace(/\s+/g, ' ')
      .trim();
  return proposed !== undefined && bare(proposed) !== bare(current);
}

/** Evidence is keyed by commit, so this has the gates look again. */
export async function emptyCommit(context: JobContext, head: string, why: string): Promise<string> {
  const assignment = assignmentOf(context);
  const commit = await ownCommit(context, `${head}^{tree}`, [head], `${assignment.task.id}: ${why}`, `chore: ${why}`);
  await fastForward(context.root, assignment, commit);
  return commit;
}

async function diagnose(context: JobContext, sha: string, sections: Sections): Promise<string | undefined> {
  const diagnoser = agentIn(context, 'diagnoser');
  if (!diagnoser) return undefined;
  const cwd = await scratchAt(context, sha);
  const prompt = await buildPrompt(context, 'diagnoser', {
    ...sections,
    'The change': await showChange(context, sha, cwd),
  });
  const reply = await ask(context, diagnoser, cwd, prompt);
  // The fixer has the failure itself, so a round is not thrown away for want of advice.
  const brokeOff = reply.status === 'failed' || (reply.status === 'unavailable' && reply.unavailable.cause === 'crash');
  return brokeOff ? undefined : answerOf(diagnoser, reply);
}

async function detailsOf(context: JobContext, { job, hostedCi }: Failure, sha: string): Promise<string> {
  if (hostedCi) return hostedLog(context, sha);
  if (job === undefined) return '';
  const folder = jobFolder(context.root, job);
  const findings = await readIfPresent(join(folder.artifacts, FINDINGS));
  if (findings !== undefined) return findings;
  const log = printable((await readPart(folder.log, 'end', LOG_TOLD)).text);
  return `The end of its log (its artifacts are in ${folder.artifacts}):\n\n${fenced(log)}`;
}
