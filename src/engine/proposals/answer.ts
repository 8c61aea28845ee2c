import { entriesOf } from '../../config/sources.ts';
import { InputError } from '../../model/errors.ts';
import type { Ledger } from '../../model/ledger.ts';
import type { Event } from '../../model/plan.ts';
import { type Addition, gistOf, LONGEST_TITLE, type Proposal } from '../../model/proposal.ts';
import { fenced, oneLine } from '../../model/text/text.ts';
import { openChange } from '../change/open.ts';
import { type Draft, newDraft } from '../draft.ts';
import { settleJobs } from '../settle/jobs.ts';
import type { Situation } from '../situation.ts';
import type { World } from '../world.ts';
import { openProposals } from './collect.ts';

/** `title` is the owner's own wording. */
export interface ProposalCommand {
  /** `restore` undoes a dismissal. */
  verb: 'accept' | 'dismiss' | 'restore';
  n: number;
  title?: string;
}

export interface Answered {
  ledger: Ledger;
  events: Event[];
  effect: boolean;
  message: string;
  /** The change that adds it. */
  task?: string;
  /** To be opened before the ledger is saved. If that is never reached, the next `accept` finds it by its title. */
  issue?: { title: string; body: string };
}

type Taken = Pick<Answered, 'message' | 'task' | 'issue'>;

/** The ledger after the owner has accepted or dismissed a proposal. */
export function answerProposal(world: World, { verb, n, title }: ProposalCommand): Answered {
  const draft = newDraft(world);
  settleJobs(draft);
  const { ledger, events, now } = draft;
  const proposal = ledger.proposals?.find((one) => one.n === n);
  if (!proposal) throw new InputError(`There is no proposal ${n}.\norchestrator proposals lists them.`);
  if (verb === 'restore') {
    if (proposal.answer !== 'dismissed')
      return { ledger, events, effect: false, message: 'no effect: it is not dismissed' };
    Object.assign(proposal, { answer: undefined, answered_at: undefined });
    events.push({ at: now, kind: 'owner-restore', task: proposal.task, message: `follow-up ${n} is open again` });
    return { ledger, events, effect: true, message: 'it is open again' };
  }
  // A dismissed one may still be accepted.
  if (!openProposals(ledger).includes(proposal) && (verb === 'dismiss' || proposal.answer === 'accepted'))
    return { ledger, events, effect: false, message: `no effect: ${alreadyAnswered(draft, proposal)}` };

  const worded = { ...proposal, title: oneLine(title ?? '', LONGEST_TITLE) || proposal.title };
  const taken: Taken = verb === 'accept' ? accept(draft, worded) : { message: 'dismissed' };
  Object.assign(proposal, {
    answer: verb === 'accept' ? 'accepted' : 'dismissed',
    answered_at: now,
    change: taken.task,
  });
  const message = `follow-up ${n}, "${worded.title}": ${taken.message}`;
  events.push({ at: now, kind: `owner-${verb}`, task: proposal.task, message });
  return { ...taken, ledger, events, effect: true };
}

function alreadyAnswered({ ledger }: Situation, { answer, change }: Proposal): string {
  const underWay = ledger.changes.some(({ task }) => task === change);
  return `it has been ${answer}${underWay ? `. To give that up: orchestrator cancel ${change}` : ' already'}`;
}

/** It goes where the task that found it came from, if that can take it. */
function accept(draft: Draft<'changes'>, proposal: Proposal): Taken {
  const { roadmap, config, forge } = draft;
  const twin = roadmap.tasks.find(({ title, status }) => status === 'open' && gistOf(title) === gistOf(proposal.title));
  if (twin) return { message: `it is in the roadmap already, as ${twin.id}` };
  const origin = draft.tasks.get(proposal.task);
  const after = origin?.status === 'open' ? origin.id : undefined;
  const [hasFiles, hasIssues] = (['path', 'issues'] as const).map((kind) => entriesOf(config.roadmap, kind).length > 0);
  if (hasFiles && origin?.tracker !== 'issues') return addToRoadmap(draft, proposal, after);
  if (!hasIssues)
    throw new InputError(
      `Your tasks come from a command, which cannot be given new ones. Add it in your tracker, then: orchestrator dismiss ${proposal.n}`,
    );
  if ('unknown' in forge) throw new InputError(`The issues could not be read, so none was opened: ${forge.unknown}`);
  const body = [
    `Found while working on ${origin?.tracker === 'issues' ? proposal.task : `\`${proposal.task}\``}.`,
    proposal.detail && fenced(proposal.detail, 'markdown'),
    after?.startsWith('#') && `Depends on ${after}`,
  ];
  return { message: 'it is now an issue', issue: { title: proposal.title, body: body.filter(Boolean).join('\n\n') } };
}

function addToRoadmap(draft: Draft<'changes'>, { n, title, detail }: Proposal, after: string | undefined): Taken {
  const { ledger, tasks, config, git } = draft;
  const isUsed = (id: string): boolean =>
    tasks.has(id) || [...ledger.changes, ...ledger.finished].some(({ task }) => task === `add-${id}`);
  let id = `F${n}`;
  for (let next = n + 1; isUsed(id); next++) id = `F${next}`;
  const adds: Addition = { id, title, detail, after };
  const brief = [
    `The owner has accepted this follow-up. Add it to the roadmap (${entriesOf(config.roadmap, 'path')
      .map(({ path }) => path)
      .join(', ')}) as one open task with this title, written as the other tasks there are:`,
    fenced([title, detail].filter(Boolean).join('\n')),
    after !== undefined && `It was found while working on ${after}, and should come after that.`,
    'This once, editing the roadmap is the whole task. Do not do the follow-up itself, and change nothing else.',
  ];
  const { task } = openChange(draft, {
    task: `add-${id}`,
    title: `Add "${oneLine(title, 80)}" to the roadmap`,
    brief: brief.filter(Boolean).join('\n\n'),
    adds,
  });
  return { task, message: `${task} will add it to the roadmap on ${git.base}, through the gates. It runs after that` };
}
