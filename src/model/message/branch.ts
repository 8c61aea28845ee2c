import { oneLine } from '../text/text.ts';
import { withoutOthersWord, withoutRecord } from './attribution.ts';
import { inertInCommit, withoutCommands } from './inert.ts';
import { formatMessage, type Message, parseMessage, squashed, wrapped } from './parts.ts';
import { formatSubject, parseSubject, rankOf, type Subject, subjectOfTitle, withKnownType } from './subject.ts';

/** How the commits on one task's branch are worded. Checks of a pull request often read each of them. */
export interface Wording {
  task: { id: string; title: string; docs?: boolean };
  conventional: boolean;
  extraTypes?: string[];
  /** The whole trailer. */
  signOff?: string;
  /** Takes secrets out. */
  mask?: (text: string) => string;
}

/** Tells the commits that the orchestrator worded from those that have an author's own words. */
const OWN = 'Orchestrator-Task';
/** As git words it, which every linter leaves alone. */
const MERGE = /^Merge \S+ into \S+$/;

/** A message of the orchestrator's own. `title` gives the conventional subject, which a merge does without. */
export function ownMessage(wording: Wording, plain: string, title = plain): string {
  const subject =
    wording.conventional && !MERGE.test(title)
      ? formatSubject(disarmed(subjectOfTitle(oneLine(title), wording.task.docs)))
      : withoutCommands(oneLine(MERGE.test(title) ? title : plain, 200));
  const trailers = [wrapped(`${OWN}: ${wording.task.id}`, ' '), ...(wording.signOff ? [wording.signOff] : [])];
  return formatMessage({ subject, body: '', breaking: [], trailers });
}

/** Whether a commit has an agent's or a person's words. */
export function isAuthored(text: string): boolean {
  const { body, breaking, trailers } = parseMessage(text);
  // An agent may copy the trailer from the log, but the orchestrator's own have no body.
  return body !== '' || breaking.length > 0 || !trailers.some((line) => line.startsWith(`${OWN}:`));
}

/** An author's message as it may be pushed. One that is fit already is returned as it is. */
export function conformed(wording: Wording, text: string, merge: boolean, makers: string[]): string {
  const { task, conventional, extraTypes, signOff } = wording;
  const safe = withoutOthersWord(wording.mask?.(text) ?? text, makers);
  const before = parseMessage(safe);
  const after = fitted(before, conventional);
  after.trailers.unshift(...before.trailers.filter((line) => line.startsWith(`${OWN}:`)));
  after.subject =
    conventional && !merge
      ? formatSubject(conventionalSubject(before.subject, task, extraTypes))
      : inertInCommit(before.subject);
  if (conventional && after.subject.endsWith('…') && after.subject !== before.subject)
    after.body = `${wrapped(inertInCommit(before.subject))}\n\n${after.body}`.trim();
  if (signOff) after.trailers.push(signOff);
  return formatMessage(after) === formatMessage(before) ? safe : formatMessage(after);
}

/** All but the subject, with nothing that commands the forge or passes for the orchestrator's record. */
export function fitted({ subject, body, breaking, trailers }: Message, wrap: boolean): Message {
  const fit = (text: string, indent = ''): string => {
    const safe = inertInCommit(withoutRecord(text));
    return wrap ? wrapped(safe, indent) : safe;
  };
  return {
    subject,
    body: fit(body),
    breaking: breaking.map((note) => fit(note)),
    trailers: trailers.map((line) => fit(line, ' ')).filter(Boolean),
  };
}

/** An author's subject in the conventional form. One that has no type, or an unknown one, gets the task's. */
export function conventionalSubject(line: string, task: Wording['task'], extraTypes?: string[]): Subject {
  const words = withoutId(line, task.id);
  const ofTask = subjectOfTitle(task.title, task.docs);
  const subject = parseSubject(words) ?? { ...ofTask, description: words || ofTask.description };
  return disarmed(withKnownType(subject, ofTask.type, extraTypes));
}

/** An author's commits as one message. The subject is that of the commit which matters most to a release. */
export function together(messages: Message[]): Message | undefined {
  const [main] = messages.toSorted((a, b) => rankOf(a.subject) - rankOf(b.subject));
  const others = messages.filter((message) => message !== main);
  return main && squashed(main, others);
}

export function withoutId(line: string, id: string): string {
  return line.startsWith(`${id}: `) ? line.slice(id.length + 2) : line;
}

/** `fix: #12 …` would close that issue, and a joiner in the type would spoil it. */
function disarmed(subject: Subject): Subject {
  const description = inertInCommit(subject.description);
  const scope = subject.scope && inertInCommit(subject.scope);
  const closes = withoutCommands(`${subject.type}: ${description}`) !== `${subject.type}: ${description}`;
  return { ...subject, scope, description: closes ? `address ${description}` : description };
}
