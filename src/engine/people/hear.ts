// What a remark on a pull request or an issue means. Its effect, its reply and the note that it was heard are saved as one ledger.
import { InputError } from '../../model/errors.ts';
import { type Change, copyLedger } from '../../model/ledger.ts';
import { inert } from '../../model/message/inert.ts';
import type { Event, Plan } from '../../model/plan.ts';
import { isSameTalk, markOf, type Remark, type Talk } from '../../model/talk.ts';
import { asRendered, oneLine } from '../../model/text/text.ts';
import { openQuestion } from '../change/failures/blockers.ts';
import { latest } from '../gates/evidence.ts';
import type { TaskCommand } from '../owner/command.ts';
import { decide, type Decided } from '../owner/commands.ts';
import { plan } from '../plan.ts';
import { propose } from '../proposals/collect.ts';
import type { World } from '../world.ts';
import { inSlashes } from './replies.ts';
import { withoutStrangersQuotes } from './quotes.ts';
import { addRequest, answerTo } from './requests.ts';
import { concludes, instructs, readComment, type SlashCommand, taskWordsIn } from './slash-commands.ts';
import { changeOf, followedTalks, type Heard, isListedBot, issueTalks, newRemarks, sayOnce } from './talks.ts';

const LONGEST_REQUEST = 20_000;
const COMMIT = /^[0-9a-f]{7,64}\b/i;

interface Hearing {
  /** Its ledger is replaced by each command. */
  world: World;
  events: Event[];
  talk: Talk;
  remarks: Remark[];
}

/** The plan for a world in which these conversations have been heard. */
export function planHaving(seen: World, heard: Heard[]): Plan {
  const issues = issueTalks(seen.ledger, seen.roadmap.tasks);
  const talks = [...followedTalks(seen.ledger, seen.now), ...issues.map(({ talk }) => talk)];
  const reads = [...heard, ...issues.map(({ talk, remarks }): Heard => ({ pr: talk.pr, onIssue: true, remarks }))];
  const hasNews = heard.length > 0 || issues.some(({ talk, remarks }) => newRemarks(talk, remarks).length > 0);
  const world = { ...seen, ledger: hasNews ? copyLedger(seen.ledger) : seen.ledger };
  const events: Event[] = [];
  for (const talk of talks) {
    const read = reads.find((one) => isSameTalk(one, talk));
    if (read) {
      // An issue's were weighed as its task was read.
      const remarks = talk.onIssue
        ? read.remarks
        : withoutStrangersQuotes(read.remarks, (remark) => isTrusted(world, talk, remark));
      hearTalk({ world, events, talk, remarks }, read.stamp);
    }
    const pr = talk.onIssue ? changeOf(world.ledger, talk)?.pr : talk.pr;
    const pulls = 'pulls' in world.forge ? world.forge.pulls : [];
    talk.head = pulls.find(({ number }) => number === pr)?.head ?? talk.head;
  }
  const planned = plan({ ...world, ledger: { ...world.ledger, talks } });
  return { ...planned, events: [...events, ...planned.events] };
}

function hearTalk(hearing: Hearing, stamp: string | undefined): void {
  const { talk, remarks, world } = hearing;
  talk.stamp = stamp;
  talk.unsaid = talk.unsaid.filter(({ key }) => !remarks.some(({ body }) => markOf(body) === key));
  for (const remark of newRemarks(talk, remarks)) {
    talk.done.push(remark.id);
    const change = openChange(hearing);
    if (isListedBot(world.config, remark.by)) hearBot(hearing, remark);
    else if (remark.writes) hearWriter(hearing, remark);
    else if (remark.writes === undefined && change) addRequest(change, { text: '', by: remark.by, unvetted: true });
  }
}

/** A bot answers every push, so it is heard only until a fixer has been given its leads. */
function hearBot(hearing: Hearing, remark: Remark): void {
  const change = openChange(hearing);
  const { by, body, verdict } = remark;
  const had = change?.requests?.some((request) => request.by === by && answerTo(change, request));
  if (!change || had || verdict === 'approve' || asRendered(body) === '' || hearing.world.config.caps.fixers === 0)
    return;
  addRequest(change, { text: inContext(hearing, remark, asRendered(body)), by, lead: true });
}

function hearWriter(hearing: Hearing, remark: Remark): void {
  const { talk } = hearing;
  if (!talk.writers.includes(remark.by)) talk.writers.push(remark.by);
  const { commands, prose } = readComment(remark.body);
  if (remark.verdict === 'approve' && !commands.some(({ verb }) => verb === 'approve') && openChange(hearing))
    commands.push({ verb: 'approve', text: '' });

  const tried = commands.map((command) => ({ ...command, ...obey(hearing, remark, command, prose) }));
  const [obeyed, refused] = [tried.filter((one) => !one.refused), tried.filter((one) => one.refused)];
  // Words that go with an approval or a cancel ask for nothing, and those before an answer or a revision are part of it.
  const spent = obeyed.some(instructs) || (obeyed.some(concludes) && refused.length === 0);
  const unused = refused.map(({ verb, text }) => (verb === 'approve' ? text.replace(COMMIT, '').trim() : text));
  const objection = remark.verdict === 'object' && obeyed.length === 0 ? 'Changes are requested.' : '';
  const words = [spent ? '' : prose, ...unused].filter(Boolean).join('\n\n') || objection;
  const replies = [
    ...tried.map(({ reply }) => reply),
    ...(words && refused.length > 0 ? ['Your words count as a comment.'] : []),
    ...(words ? hearWords(hearing, remark, words) : []),
  ];
  if (replies.length > 0) sayOnce(talk, `reply-${remark.id}`, inert(`To ${remark.by}: ${replies.join('\n\n')}`));
}

/** Returns what there is to reply at once. A fixer's answer follows later. */
function hearWords(hearing: Hearing, remark: Remark, words: string): string[] {
  const { world, talk, events } = hearing;
  const { task, pr, onIssue } = talk;
  const text = inContext(hearing, remark, words);
  const change = openChange(hearing);
  if (change) {
    addRequest(change, { text, by: remark.by, onIssue });
    events.push({ at: world.now, kind: 'commented', task, message: `${remark.by} commented on #${pr}`, said: text });
    const forFixer = !onIssue || latest(change, 'done') !== undefined;
    return forFixer && world.config.caps.fixers === 0
      ? ['No fixer may run, since caps.fixers is 0. It merges only once a writer has approved it, as with `/approve`.']
      : [];
  }
  if (onIssue) {
    // The task has yet to start, and its text has the words, unless they stood beside an approval or a cancel.
    const isOpen = world.roadmap.tasks.some(({ id, status }) => id === task && status === 'open');
    if (isOpen && taskWordsIn(remark.body) === '')
      carryOut(hearing, remark, { verb: 'note', task, note: `${remark.by}: ${text}` });
    return [];
  }
  if (world.ledger.finished.findLast((line) => line.pr === pr)?.end === 'dropped') return [];
  const followUp = { title: oneLine(words, 200), detail: `${remark.by}, on #${pr}: ${text}` };
  const [proposal] = propose({ ...world, events }, task, [followUp]);
  return proposal ? [`this has merged, so your comment is now follow-up ${proposal.n}, for the owner to accept.`] : [];
}

/** Carries out a command if it can, and says what it did. */
function obey(hearing: Hearing, remark: Remark, slash: SlashCommand, prose: string): { reply: string; refused?: true } {
  const { world, talk } = hearing;
  try {
    const moved = !talk.onIssue && world.ledger.changes.some(({ task, pr }) => task === talk.task && pr !== talk.pr);
    if (moved) throw new InputError(`${talk.task} has gone on from this pull request.`);
    if (slash.verb === 'answer' && isAheadOfQuestion(hearing, remark))
      throw new InputError('No question had been asked here.');
    const { message, next } = carryOut(hearing, remark, commandFor(hearing, remark, slash, prose));
    const still = next ? ` It still waits: ${next.detail}. Next: ${next.command}` : '';
    return { reply: inSlashes(`${message}.${still}`, talk.task) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { reply: `\`/${slash.verb}\` did nothing. ${inSlashes(error.message, talk.task)}`, refused: true };
  }
}

function carryOut({ world, talk, events }: Hearing, { by }: Remark, command: TaskCommand): Decided {
  const decided = decide(world, command);
  world.ledger = decided.ledger;
  const signed = (event: Event): Event => ({ ...event, message: `${event.message} (${by}, on #${talk.pr})` });
  events.push(...decided.events.map((event) => (event.kind === `owner-${command.verb}` ? signed(event) : event)));
  const revision = command.verb === 'revise' && changeOf(world.ledger, talk)?.requests?.at(-1);
  if (revision) revision.onIssue = talk.onIssue;
  return decided;
}

/** On an issue, `at` is the comment's id, and only one after the question's own answers it. */
function isAheadOfQuestion({ world, talk }: Hearing, { at }: Remark): boolean {
  const change = talk.onIssue ? changeOf(world.ledger, talk) : undefined;
  const { job, comment = Infinity } = change?.asked ?? {};
  return change !== undefined && (openQuestion(change)?.job.id !== job || at < comment);
}

function commandFor(hearing: Hearing, remark: Remark, { verb, text }: SlashCommand, prose: string): TaskCommand {
  const { task, head } = hearing.talk;
  const { by } = remark;
  if (verb === 'approve') {
    // A comment names no commit, and the head may have moved after it. The one at the last look was there before it.
    const sha = COMMIT.exec(text)?.[0] ?? remark.sha ?? head;
    if (sha === undefined) throw new InputError('It is not known which commit you saw. Approve again, and name it.');
    return { verb, task, sha, by };
  }
  const said = [prose, text].filter(Boolean).join('\n\n');
  if (verb === 'answer') return { verb, task, text: said };
  if (verb === 'revise') return { verb, task, text: said && inContext(hearing, remark, said), by };
  // A teammate's hold is not lifted in passing.
  return verb === 'retry' ? { verb, task, note: text, keepHold: true } : { verb, task };
}

/** The words with their line, and with what writers and listed bots said before them in that thread. */
function inContext({ remarks, talk, world }: Hearing, { id, at, place }: Remark, words: string): string {
  if (!place) return words.slice(0, LONGEST_REQUEST);
  const earlier = remarks
    .filter((other) => other.place?.thread === place.thread && other.id !== id && other.at <= at)
    .filter((other) => talk.done.includes(other.id) && isTrusted(world, talk, other))
    .map(({ by, body }) => `\n(earlier in this thread, ${by}: ${oneLine(asRendered(body), 2000)})`);
  return `${place.path}${place.line ? `:${place.line}` : ''}: ${words}${earlier.join('')}`.slice(0, LONGEST_REQUEST);
}

function isTrusted({ config }: World, talk: Talk, { by, writes }: Remark): boolean {
  return (writes ?? talk.writers.includes(by)) || isListedBot(config, by);
}

function openChange({ world: { ledger, forge }, talk }: Hearing): Change | undefined {
  const change = changeOf(ledger, talk);
  const merged =
    'pulls' in forge && forge.pulls.some(({ number, state }) => number === change?.pr && state === 'merged');
  return merged || change?.merged ? undefined : change;
}
