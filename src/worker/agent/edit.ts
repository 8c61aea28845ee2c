import { commitWork, fastForward } from '../../git/commit-work.ts';
import { changedPaths, mergeBase } from '../../git/commits.ts';
import { worktreeState } from '../../git/worktree.ts';
import type { Agent } from '../../model/agent.ts';
import type { Outcome } from '../../model/job.ts';
import { oneLine, printable, tail } from '../../model/text.ts';
import { RESULT } from './answer-forms.ts';
import { withoutAnswer } from './answer.ts';
import { askForAnswer } from './ask-for-answer.ts';
import { assignmentOf, type JobContext, Stopped } from '../context.ts';
import { releaseEdited } from '../checkout/prepare.ts';
import { baseOf } from '../checkout/checkouts.ts';
import { tasksAt, withMark } from '../checkout/marks.ts';
import { buildPrompt, type Sections } from './prompt.ts';

/** Has the job's last agent edit the worktree. Returns its summary if it says that it is done, and ends the job if not. */
export async function askToEdit(context: JobContext, since: string, sections: Sections): Promise<string> {
  const { worktree } = assignmentOf(context);
  const agent: Agent | undefined = context.spec.job.agents.at(-1);
  if (!agent) throw new Error('the job has no agent');
  const { answer, text } = await askForAnswer(context, {
    agent,
    cwd: worktree,
    prompt: await buildPrompt(context, agent.role, sections),
    form: RESULT,
    edited: async () => (await worktreeState(context.root, worktree, since)) !== 'clean',
  });
  if (!answer.done) throw new Stopped({ kind: 'blocked', reason: answer.reason });
  return tail(printable(`${withoutAnswer(text)}\n\n${answer.remark}`.trim()), 3000);
}

/** Commits the agent's work, whatever it did about that itself. */
export async function commitEdit(context: JobContext, what: string): Promise<string> {
  const assignment = assignmentOf(context);
  await context.endProcesses();
  await releaseEdited(context.root, assignment.worktree);
  const { head } = await commitWork(
    context.root,
    assignment,
    baseOf(context),
    `${assignment.task.id}: ${oneLine(what, 100)}`,
  );
  return head;
}

/** Marks the task done on top of the work. */
export async function markEdit(context: JobContext, work: string, summary: string): Promise<Outcome> {
  const head = await withMark(context, work);
  if (head !== work) await fastForward(context.root, assignmentOf(context), head);
  return { kind: 'done', head, base: await baseUnder(context, head), summary };
}

/** The newest base commit in `head`. */
export async function baseUnder({ root, spec }: JobContext, head: string): Promise<string> {
  return mergeBase(root, head, spec.job.base);
}

/** The paths that differ, the roadmap's own aside. */
export async function workBetween(context: JobContext, base: string, head: string): Promise<string[]> {
  const roadmap = new Set((await tasksAt(context, base)).map(({ file }) => file));
  return (await changedPaths(context.root, base, head)).filter((path) => !roadmap.has(path));
}
