import { isDeepStrictEqual } from 'node:util';
import { entriesOf } from '../../config/sources.ts';
import { type Committed, commitWork, fastForward, fetchedTip } from '../../git/own/commit-work.ts';
import { changedPaths, mergeBase } from '../../git/commits.ts';
import { unpublished } from '../../git/history.ts';
import { authorsCommits } from '../../git/own/seal.ts';
import { treeWith } from '../../git/tree-files.ts';
import { wordingFor } from '../../git/wording.ts';
import { worktreeState } from '../../git/worktree.ts';
import { masked, secretsForModels } from '../../harness/secrets.ts';
import { type Agent, writes } from '../../model/agent.ts';
import type { Outcome } from '../../model/job.ts';
import { ownMessage } from '../../model/message/branch.ts';
import { oneLine, printable, tail } from '../../model/text/text.ts';
import { RESULT } from './answer-forms.ts';
import { withoutAnswer } from './answer.ts';
import { askForAnswer } from './ask-for-answer.ts';
import { assignmentOf, failure, type JobContext, Stopped } from '../context.ts';
import { releaseEdited } from '../checkout/prepare.ts';
import { baseOf, standOn } from '../checkout/checkouts.ts';
import { findMissing, leftOutRemark, leftOutSection } from '../checkout/left-out.ts';
import { roadmapAt, tasksAt, withMark } from '../checkout/marks.ts';
import { buildPrompt, type Sections } from './prompt.ts';
import { asOneCommit, ownCommit } from '../checkout/own-commit.ts';
import { screenCommit } from '../screen/screen-commit.ts';

const ONLY_THE_MISSING =
  'You have just done this work, and it has been committed. These things are in your folder but not in the commit, so they would not be merged. Deal with them, and do nothing else.';

/** Has the job's last agent edit the worktree. Returns its summary if it says that it is done, and ends the job if not. */
export async function askToEdit(context: JobContext, since: string, sections: Sections): Promise<string> {
  const { worktree } = assignmentOf(context);
  const agent: Agent | undefined = context.spec.job.agents.at(-1);
  if (!agent) throw new Error('the job has no agent');
  const { answer, text } = await askForAnswer(context, {
    agent,
    cwd: worktree,
    prompt: await buildPrompt(context, agent.role, {
      ...sections,
      'Left out of the change': await leftOutSection(context),
    }),
    form: RESULT,
    edited: async () => (await worktreeState(context.root, worktree, since)) !== 'clean',
  });
  if (!answer.done) throw new Stopped({ kind: 'blocked', reason: answer.reason });
  return tail(printable(`${withoutAnswer(text)}\n\n${answer.remark}`.trim()), 3000);
}

/** Commits what is in the task's folder. An agent that has left some of its work out is asked once to put that right. */
export async function commitEdit(context: JobContext, what: string): Promise<string> {
  const first = await commitFolder(context, what);
  const missing = context.runs.some(({ role }) => writes(role)) ? await findMissing(context, first) : [];
  if (missing.length === 0) return withCleanHistory(context, first);

  const list = missing.map(({ words }) => `- ${oneLine(words, 2000)}.`).join('\n');
  await askToEdit(context, first.head, { 'What is missing from your work': `${ONLY_THE_MISSING}\n\n${list}` });
  const second = await commitFolder(context, what);
  const holding = (await findMissing(context, second)).find(({ holds }) => holds);
  if (holding) throw failure(`work is missing from the change: ${oneLine(holding.words, 500)}`);
  return withCleanHistory(context, second);
}

/** Squashes the commits that were never pushed, if one holds what the screen or the forge would refuse, such as a secret. */
async function withCleanHistory(context: JobContext, { head, parent }: Committed): Promise<string> {
  const { root, spec } = context;
  const assignment = assignmentOf(context);
  if (parent === spec.job.base) return head;
  const known = [spec.job.base, await fetchedTip(assignment.worktree, baseOf(context))];
  const { commits, floor } = await unpublished(root, head, known);
  if (commits.length === 0) return head;
  // The forge's push protection knows secrets that the screen does not.
  const { work } = spec.job;
  if (!(work.kind === 'fix' && work.cause === 'screen' && commits.length > 1)) {
    const flags = await screenCommit(context, head, spec.job.base);
    if (!flags.some(({ commit }) => commit !== undefined && commits.includes(commit))) return head;
  }
  const squashed = await asOneCommit(context, head, floor, floor);
  await fastForward(root, assignment, head, squashed);
  context.log.heading(`the commits up to ${head} were never pushed, and have been made into one`);
  return squashed;
}

async function commitFolder(context: JobContext, what: string): Promise<Committed> {
  const assignment = assignmentOf(context);
  await context.endProcesses();
  await releaseEdited(assignment.worktree);
  const { task } = assignment;
  const wording = { ...(await wordingFor(context.root, context.spec.config, task)), mask: await maskFor(context) };
  const message = ownMessage(wording, `${task.id}: ${oneLine(what, 100)}`, what);
  const committed = await commitWork(context.root, assignment, baseOf(context), message, wording);
  if (committed.start !== undefined && context.spec.job.start !== undefined) standOn(context, committed.start);
  return committed;
}

/** Marks the task done on top of the work, and takes out any task that an agent has added. */
export async function markEdit(context: JobContext, work: string, summary: string): Promise<Outcome> {
  const base = await baseUnder(context, work);
  const head = await withOwnCommit(context, await withMark(context, await withoutNewTasks(context, base, work)));
  if (head !== work) await fastForward(context.root, assignmentOf(context), head);
  return {
    kind: 'done',
    head,
    base,
    commits: await messagesIn(context, head),
    summary: `${summary}\n\n${await leftOutRemark(context)}`.trim(),
  };
}

/** `work`, or a commit on top of it without the tasks that its agent wrote into the roadmap. Those become follow-ups. */
async function withoutNewTasks(context: JobContext, base: string, work: string): Promise<string> {
  const { root, spec, log, runs } = context;
  if (assignmentOf(context).adds || !runs.some(({ role }) => writes(role))) return work;
  const [before, after] = [await roadmapAt(context, base), await roadmapAt(context, work)];
  if (isDeepStrictEqual(before, after)) return work;
  const { withoutAddedTasks } = await import('../../roadmap/edits/lift-tasks.ts');
  const lifted = await withoutAddedTasks(entriesOf(spec.config.roadmap, 'path'), before, after);
  if (!lifted) return work;
  log.heading('the tasks that it added to the roadmap are taken out, and put to the owner');
  const followUps = lifted.followUps.map((followUp) => ({ ...followUp, title: log.mask(followUp.title) }));
  context.followUps = [...followUps, ...(context.followUps ?? [])];
  const gone = [...lifted.edited].flatMap(([path, { length }]) => (length === 0 && !before.has(path) ? path : []));
  const why = 'Propose new tasks to the owner';
  return ownCommit(context, await treeWith(root, work, lifted.edited, gone), [work], why, `chore: ${why}`);
}

async function messagesIn(context: JobContext, head: string): Promise<string[]> {
  const { worktree } = assignmentOf(context);
  const onBase = [context.spec.job.base, await fetchedTip(worktree, baseOf(context))];
  return (await authorsCommits(context.root, head, onBase)).map(await maskFor(context));
}

async function maskFor({ root, spec }: JobContext): Promise<(text: string) => string> {
  const secrets = await secretsForModels(spec.config, root);
  return (text) => masked(text, secrets);
}

/** A tracker's task and a fix get no mark in the roadmap. If no code changed either, an empty commit is made to merge. */
async function withOwnCommit(context: JobContext, head: string): Promise<string> {
  const { task } = assignmentOf(context);
  if ((task.tracker ?? task.fix) === undefined || (await baseUnder(context, head)) !== head) return head;
  return ownCommit(
    context,
    `${head}^{tree}`,
    [head],
    `${task.id}: Done already`,
    'chore: note that the task was done already',
  );
}

/** The newest base commit in `head`. */
export async function baseUnder({ root, spec }: JobContext, head: string): Promise<string> {
  const known = spec.assignment?.upToDate;
  return known?.head === head && known.tip === spec.job.base ? known.tip : mergeBase(root, head, spec.job.base);
}

/** The paths that differ, the roadmap's own aside. */
export async function workBetween(context: JobContext, base: string, head: string): Promise<string[]> {
  const own = assignmentOf(context).task.file;
  const changed = (await changedPaths(context.root, base, head)).filter((path) => path !== own);
  const read = await roadmapAt(context, base);
  if (!changed.some((path) => read.has(path))) return changed;
  const withTasks = new Set((await tasksAt(context, base)).map(({ file }) => file));
  return changed.filter((path) => !withTasks.has(path));
}
