import { type CommitConfig, TITLE_FIELD } from '../../config/commit.ts';
import type { Change } from '../../model/ledger.ts';
import { withoutOthersWord } from '../../model/message/attribution.ts';
import { conventionalSubject, fitted, together, withoutId } from '../../model/message/branch.ts';
import { closedBy, inertInCommit } from '../../model/message/inert.ts';
import { type Message, parseMessage, squashed, wrapped } from '../../model/message/parts.ts';
import { proposedMessage } from '../../model/message/proposed.ts';
import { formatSubject, parseSubject, type Subject, subjectOfTitle } from '../../model/message/subject.ts';
import { gistOf } from '../../model/proposal.ts';
import type { Task } from '../../model/task.ts';
import { oneLine } from '../../model/text/text.ts';

const NO_WORDS: Message = { subject: '', body: '', breaking: [], trailers: [] };

/** The message that a change lands with, before its evidence is added. The reviewer is shown this very value. */
export function landingMessage(change: Change, task: Task, config: CommitConfig): Message {
  const { style, title: template, extra_types } = config;
  const conventional = style === 'conventional';
  const { words, breaking } = authorsWords(change);
  const said = withoutId(words.subject, task.id);
  const base = said === '' ? subjectOfTask(change, task) : conventionalSubject(said, task, extra_types);
  const parts = { ...base, breaking: base.breaking || breaking || subjectOfTitle(task.title).breaking };
  const subject = conventional ? formatSubject(parts) : inertInCommit(said) || task.title;
  const fields: Record<string, string> = {
    id: task.id,
    title: task.title,
    subject,
    type: parts.type,
    description: descriptionOf(parts),
  };
  const usual = conventional ? subject : plainTitle(change, task);
  const title = oneLine(template?.replace(TITLE_FIELD, (_, name: string) => fields[name] ?? '') ?? usual, 200);

  // What the title leaves out or cuts short opens the body.
  const whole = conventional ? base.description : said;
  const opening = gistOf(title).includes(gistOf(whole)) ? '' : whole;
  const message = fitted({ ...words, body: `${opening}\n\n${words.body}`.trim() }, conventional);
  const named = change.brief !== undefined || title.includes(task.id) || isSlug(task);
  return {
    ...message,
    subject: title,
    trailers: [...message.trailers, ...(named ? [] : [wrapped(`Task: ${task.id}`, ' ')])],
  };
}

/** The issues that the change closes: its own, and those that its task's author named with a closing keyword. */
export function issuesClosed(change: Change, task: Task): string[] {
  // The text of a revert or a repair quotes other people's.
  if (change.brief !== undefined) return [];
  return [...new Set([...(task.tracker === 'issues' ? [task.id] : []), ...closedBy(task.text)])];
}

/** A fixer adds to the implementer's words and never takes over their subject, unless it proposes a whole message. */
export function authorsWords({ jobs }: Change): { words: Message; breaking: boolean } {
  const seen = new Set<string>();
  let [main, extras]: [Message[], Message[]] = [[], []];
  for (const { work, result } of jobs) {
    // A change that leaves its stack says the same again, in one commit.
    if (result?.outcome.kind === 'updated') for (const text of result.outcome.commits ?? []) seen.add(text);
    if (result?.outcome.kind !== 'done') continue;
    const { commits = [], summary } = result.outcome;
    const fresh = [...new Set(commits)].filter((text) => !seen.has(text)).map(parseMessage);
    for (const text of commits) seen.add(text);
    const proposed = proposedMessage(summary);
    if (proposed !== undefined) [main, extras] = [[parseMessage(withoutOthersWord(proposed))], []];
    else (work.kind === 'fix' ? extras : main).push(...fresh);
  }
  return {
    words: squashed(together(main) ?? NO_WORDS, extras),
    breaking: [...main, ...extras].some(({ subject }) => parseSubject(subject)?.breaking),
  };
}

function subjectOfTask({ repairs, adds }: Change, { title, docs }: Task): Subject {
  const subject = subjectOfTitle(title, docs);
  if (adds) return { ...subject, type: 'chore' };
  return repairs === undefined ? subject : { ...subject, type: 'fix' };
}

function descriptionOf(subject: Subject): string {
  return formatSubject({ ...subject, scope: undefined }).replace(/^\S+ /, '');
}

export function plainTitle(change: Change, task: Pick<Task, 'id' | 'title'>): string {
  return isSlug(task) || change.reverts || (change.adopted && change.brief) ? task.title : `${task.id}: ${task.title}`;
}

/** An id that is only the title's slug would say the same thing twice. */
function isSlug({ id, title }: Pick<Task, 'id' | 'title'>): boolean {
  const slug = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-');
  return id.includes('-') && slug.startsWith(id.slice(0, 12));
}
