// What the orchestrator says in a conversation of its own accord.
import { shellWord } from '../../model/command.ts';
import { digest } from '../../model/digest.ts';
import type { Change } from '../../model/ledger.ts';
import { inert } from '../../model/message/inert.ts';
import { withoutProposal } from '../../model/message/proposed.ts';
import type { Action, Wait, WaitReason } from '../../model/plan.ts';
import { withoutFollowUps } from '../../model/proposal.ts';
import { commandLine } from '../../model/remedy.ts';
import type { Talk } from '../../model/talk.ts';
import { fenced, listed, short } from '../../model/text/text.ts';
import { isPaused, troubleWith } from '../../model/trouble.ts';
import { openQuestion } from '../change/failures/blockers.ts';
import { factsOf, pullOf } from '../change/state.ts';
import { type Draft, note } from '../draft.ts';
import type { Situation } from '../situation.ts';
import { answerTo, awaitingApproval, cameInTime, unanswered } from './requests.ts';
import { SLASH_VERBS } from './slash-commands.ts';
import { changeOf, sayOnce } from './talks.ts';

/** The waits that would leave somebody who has spoken without an answer. */
const WORTH_TELLING: WaitReason[] = ['protected', 'attempts', 'fix-rounds', 'budget'];

/** A locked conversation never takes a reply. */
const TRIES = 6;

/** Adds fixers' answers and agents' questions to each conversation, and returns the actions that post what is unsaid. */
export function replies(draft: Draft<'talks'>, waits: Wait[]): Action[] {
  const { ledger, now } = draft;
  if (!draft.snapshot) return [];
  return (ledger.talks ?? []).flatMap((talk) => {
    const { task, pr, onIssue } = talk;
    const change = changeOf(ledger, talk);
    if (change) {
      tellAnswers(draft, talk, change);
      tellWait(talk, change, waits);
    }
    const [first] = talk.unsaid;
    const trouble = first && troubleWith(ledger, 'say', first.key);
    if (trouble && trouble.count >= TRIES) {
      talk.unsaid.shift();
      note(draft, { kind: 'not-said', task, message: `a reply could not be posted on #${pr}: ${trouble.detail}` });
    }
    return isPaused(trouble, now) ? [] : talk.unsaid.map((one): Action => ({ kind: 'say', task, pr, onIssue, ...one }));
  });
}

/** An answer waits until the pull request shows what it speaks of. */
function tellAnswers(situation: Situation, talk: Talk, change: Change): void {
  const { head } = factsOf(situation, change);
  if (head === undefined || pullOf(situation, change)?.head !== head) return;
  const asked = (change.requests ?? [])
    .filter(({ by, lead, unvetted, onIssue }) => by !== undefined && !lead && !unvetted && onIssue === talk.onIssue)
    .filter((request) => !cameInTime(change, request));
  for (const job of new Set(asked.flatMap((request) => answerTo(change, request) ?? []))) {
    const outcome = job.result?.outcome;
    if (outcome?.kind !== 'done' && outcome?.kind !== 'unchanged') continue;
    const names = asked.flatMap((request) => (answerTo(change, request) === job && request.by) || []);
    const done = outcome.kind === 'done' ? `this is now at ${short(head)}` : 'nothing was changed';
    const quoted = withoutFollowUps(withoutProposal(outcome.summary)).replace(/^/gm, '> ');
    const awaited = unanswered(change).length === 0 && awaitingApproval(change, head).length > 0;
    const next = awaited ? '\n\nIt merges only once a writer has approved it, by a review or with `/approve`.' : '';
    sayOnce(
      talk,
      `answer-${job.id}`,
      inert(`To ${listed([...new Set(names)])}: ${done}. The fixer says:\n\n${quoted}${next}`),
    );
  }
}

function tellWait(talk: Talk, change: Change, waits: Wait[]): void {
  const wait = waits.find(({ task }) => task === talk.task);
  const question = wait?.reason === 'agent-blocked' && openQuestion(change);
  // A tracker's task asks in its tracker, and here too once somebody is listening here.
  if (question && !talk.onIssue && (change.tracker === undefined || talk.writers.length > 0))
    sayOnce(talk, `ask-${question.job.id}`, questionText(question.reason));
  if (!wait?.remedy || talk.writers.length === 0 || !WORTH_TELLING.includes(wait.reason)) return;
  const text = inSlashes(`It waits: ${wait.detail}. Next: ${commandLine(wait.remedy)}`, talk.task);
  sayOnce(talk, `wait-${digest([wait.reason, change.jobs.length])}`, inert(text));
}

export function questionText(question: string): string {
  return `The agent on this task asks:\n\n${fenced(question)}\n\nSomeone with write access can reply with a comment that begins with \`/answer\`.`;
}

/** Words that were made for a terminal, with this task's commands as they are typed on the forge. */
export function inSlashes(text: string, task: string): string {
  const id = shellWord(task).replace(/[^\w\s]/g, (sign) => `[\\${sign}]`);
  const verbs = SLASH_VERBS.join('|');
  const command = new RegExp(`orchestrator (${verbs}) ${id}(?![\\w-])(?: --keep-hold| --sha( \\w+))?`, 'g');
  return text.replace(command, '`/$1$2`');
}
