// What a remark on a pull request means. Its effect, its reply and the note that it was heard are saved as one ledger.
import { InputError } from '../../model/errors.ts';
import { type Change, copyLedger } from '../../model/ledger.ts';
import { inert } from '../../model/message/inert.ts';
import type { Event, Plan } from '../../model/plan.ts';
import { markOf, type Remark, type Talk } from '../../model/talk.ts';
import { asRendered, oneLine } from '../../model/text/text.ts';
import type { TaskCommand } from '../owner/command.ts';
import { decide } from '../owner/commands.ts';
import { plan } from '../plan.ts';
import { propose } from '../proposals/collect.ts';
import type { World } from '../world.ts';
import { inSlashes } from './replies.ts';
import { addRequest, answerTo } from './requests.ts';
import { readComment, type SlashCommand } from './slash-commands.ts';
import { followedTalks, type Heard, isListedBot, newRemarks, sayOnce } from './talks.ts';

const LONGEST_REQUEST = 20_000;

interface Hearing {
  /** Its ledger is replaced by each command. */
  world: World;
  events: Event[];
  talk: Talk;
  remarks: Remark[];
}

/** The plan for a world in which these conversations have been heard. */
export function planHaving(seen: World, heard: Heard[]): Plan {
  const talks = followedTalks(seen.ledger, seen.now);
  const world = { ...seen, ledger: heard.length > 0 ? copyLedger(seen.ledger) : seen.ledger };
  const events: Event[] = [];
  for (const talk of talks) {
    const read = heard.find(({ pr }) => pr === talk.pr);
    if (read) hearTalk({ world, events, talk, remarks: read.remarks }, read.stamp);
    const pulls = 'pulls' in world.forge ? world.forge.pulls : [];
    talk.head = pulls.find(({ number }) => number === talk.pr)?.head ?? talk.head;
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
  const has = (...verbs: string[]): boolean => commands.some(({ verb }) => verbs.includes(verb));
  if (remark.verdict === 'approve' && !has('approve') && openChange(hearing))
    commands.push({ verb: 'approve', text: '' });

  // Words that go with an approval or a cancel ask for nothing, and those before an answer or a revision are part of it.
  const words = prose || (remark.verdict === 'object' && commands.length === 0 ? 'Changes are requested.' : '');
  const replies = words && !has('approve', 'cancel', 'answer', 'revise') ? hearWords(hearing, remark, words) : [];
  for (const command of commands) replies.push(obey(hearing, remark, command, prose));
  if (replies.length > 0) sayOnce(talk, `reply-${remark.id}`, inert(`To ${remark.by}: ${replies.join('\n\n')}`));
}

/** Returns what there is to reply at once. A fixer's answer follows later. */
function hearWords(hearing: Hearing, remark: Remark, words: string): string[] {
  const { world, talk, events } = hearing;
  const { task, pr } = talk;
  const text = inContext(hearing, remark, words);
  const change = openChange(hearing);
  if (change) {
    addRequest(change, { text, by: remark.by });
    events.push({ at: world.now, kind: 'commented', task, message: `${remark.by} commented on #${pr}`, said: text });
    return [];
  }
  if (world.ledger.finished.findLast((line) => line.pr === pr)?.end === 'dropped') return [];
  const followUp = { title: oneLine(words, 200), detail: `${remark.by}, on #${pr}: ${text}` };
  const [proposal] = propose({ ...world, events }, task, [followUp]);
  return proposal ? [`this has merged, so your comment is now follow-up ${proposal.n}, for the owner to accept.`] : [];
}

/** Carries out a command, and says what it did. */
function obey(hearing: Hearing, remark: Remark, slash: SlashCommand, prose: string): string {
  const { world, talk, events } = hearing;
  try {
    const moved = world.ledger.changes.some(({ task, pr }) => task === talk.task && pr !== talk.pr);
    if (moved) throw new InputError(`${talk.task} has gone on from this pull request.`);
    const { ledger, message, next, events: decided } = decide(world, commandFor(hearing, remark, slash, prose));
    world.ledger = ledger;
    const signed = (event: Event): Event => ({ ...event, message: `${event.message} (${remark.by}, on #${talk.pr})` });
    events.push(...decided.map((event) => (event.kind === `owner-${slash.verb}` ? signed(event) : event)));
    return inSlashes(`${message}.${next ? ` It still waits: ${next.detail}. Next: ${next.command}` : ''}`, talk.task);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `\`/${slash.verb}\` did nothing. ${inSlashes(error.message, talk.task)}`;
  }
}

function commandFor(hearing: Hearing, remark: Remark, { verb, text }: SlashCommand, prose: string): TaskCommand {
  const { task, head } = hearing.talk;
  const { by } = remark;
  if (verb === 'approve') {
    // A comment names no commit, and the head may have moved after it. The one at the last look was there before it.
    const sha = /^[0-9a-f]{7,64}\b/i.exec(text)?.[0] ?? remark.sha ?? head;
    if (sha === undefined) throw new InputError('It is not known which commit you saw. Approve again.');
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
  const counts = ({ by, writes }: Remark): boolean => writes ?? talk.writers.includes(by);
  const earlier = remarks
    .filter((other) => other.place?.thread === place.thread && other.id !== id && other.at <= at)
    .filter((other) => talk.done.includes(other.id) && (counts(other) || isListedBot(world.config, other.by)))
    .map(({ by, body }) => `\n(earlier in this thread, ${by}: ${oneLine(asRendered(body), 2000)})`);
  return `${place.path}${place.line ? `:${place.line}` : ''}: ${words}${earlier.join('')}`.slice(0, LONGEST_REQUEST);
}

function openChange({ world: { ledger, forge }, talk }: Hearing): Change | undefined {
  const merged = 'pulls' in forge && forge.pulls.some(({ number, state }) => number === talk.pr && state === 'merged');
  return merged ? undefined : ledger.changes.find((change) => change.pr === talk.pr && !change.merged);
}
