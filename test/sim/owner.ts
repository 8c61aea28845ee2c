import { runOwnerCommand, setMode, stopAll } from '../../src/app/owner.ts';
import type { OwnerCommand } from '../../src/engine/owner/command.ts';
import { type Decided, effectiveCommands, RULES } from '../../src/engine/owner/commands.ts';
import { InputError } from '../../src/model/errors.ts';
import type { Job } from '../../src/model/job.ts';
import type { Ledger } from '../../src/model/ledger.ts';
import type { Plan } from '../../src/model/plan.ts';
import { look } from '../../src/tick/tick.ts';
import { roadmapOf } from './fakes/codebase.ts';
import type { Random } from './random.ts';
import type { Site } from './site.ts';

const WORDS = {
  answer: { text: 'this way' },
  revise: { text: 'do more' },
  note: { note: 'look again', now: true },
  overrule: { reason: 'it is mistaken' },
};
const VERBS = Object.keys(RULES);

/** Any command, sensible or not. */
export async function meddle(site: Site, random: Random) {
  const { owner } = site.referee;
  if (owner.mode !== 'running') return changeMode(site, 'running');
  if (random.chance(0.2)) return changeMode(site, random.pick(['paused', 'draining'] as const)!);
  if (random.chance(0.07)) return stopAll(site.ports).then(() => changeMode(site, 'paused'));
  const task = random.pick(roadmapOf(site.git.tip().tree).tasks)?.id;
  if (!task) return undefined;
  // Half of them are what the dashboard would offer, since most of the others are refused.
  const offered = random.chance(0.5) ? effectiveCommands(await look(site.ports))(task) : VERBS;
  const verb = random.pick(offered) ?? 'hold';
  return command(site, { verb, task, ...WORDS[verb] });
}

/** Takes a change out of the train while others depend on it, which commands given at random would seldom do. */
export async function meddleWithTrain(site: Site, random: Random) {
  const { train, changes } = site.store.saved();
  const cars = train?.cars ?? [];
  const hasRunBatch = ({ id, work }: Job) => work.batch && site.runner.stateOf(id).state === 'finished';
  const lastOfBatch = changes.find(({ task, jobs }) => cars.includes(task) && jobs.some(hasRunBatch))?.task;
  const handedOver = site.hosted
    ?.open()
    .find((pull) => site.hosted!.queue.has(pull))
    ?.title.split(':')[0];
  const task = lastOfBatch ?? handedOver ?? (cars.length > 1 ? random.pick(cars) : undefined);
  if (task === undefined || !random.chance(lastOfBatch ? 0.5 : 0.025)) return undefined;
  return command(site, { verb: random.pick(['hold', 'hold', 'stop', 'cancel'] as const)!, task });
}

/** Revises, withholds or approves a change that others are stacked on. */
export async function meddleWithStack(site: Site, random: Random) {
  const bottoms = stackBottoms(site);
  if (bottoms.length === 0 || !random.chance(0.12)) return undefined;
  const verb = random.pick(['revise', 'revise', 'cancel', 'hold', 'approve', 'approve'] as const)!;
  return command(site, { verb, task: random.pick(bottoms)!, ...WORDS[verb] });
}

/** The open changes that a job has put under another. */
export function stackBottoms({ store }: Site): string[] {
  const { changes } = store.saved();
  const under = changes.flatMap(({ jobs }) => jobs.flatMap(({ work }) => work.on ?? []));
  return changes.map(({ task }) => task).filter((task) => under.some((layer) => layer.task === task));
}

/** Does what each action item asks or offers, and nothing else. */
export async function obey(site: Site, { actionItems, waits }: Plan, random: Random) {
  const { hosted } = site;
  const done: string[] = [];
  for (const item of actionItems) {
    const [, asked, task, flag, named] = item.command.split(' ');
    const reason = waits.find((wait) => wait.task === item.task)?.reason;
    const pull = hosted?.open().find(({ number }) => number === changeOf(site, item.task)?.pr);
    if (reason === 'refused') hosted!.refusing = false;
    if (pull && reason === 'draft') pull.draft = false;
    let verb = asked;
    if (item.message.includes('orchestrator overrule') && random.chance(0.5)) verb = 'overrule';
    else if (verb === 'retry' && task.startsWith('revert-') && reason !== 'rewound') verb = 'cancel';
    else if (verb === 'retry' && reason === 'attempts' && random.chance(0.3)) verb = 'hand-back';

    if (verb === 'resume') done.push(await changeMode(site, 'running'));
    else if (verb === 'adopt' && random.chance(0.5)) hosted!.pulls[Number(task) - 1].state = 'closed';
    else if (verb === 'adopt') done.push(await command(site, { verb, pr: Number(task), task: named }));
    else if (VERBS.includes(verb)) {
      if (verb === 'hand-back') workByHand(site, task);
      done.push(await command(site, { verb, task, keepHold: flag === '--keep-hold', ...WORDS[verb] }));
    }
  }
  return `the owner follows the action items: ${done.join('; ')}`;
}

function changeOf({ store }: Site, task: string) {
  return store.saved().changes.find((change) => change.task === task);
}

function workByHand(site: Site, task: string) {
  const { git } = site;
  const branch = changeOf(site, task)?.branch ?? '';
  const head = git.local.get(branch);
  if (head) git.local.set(branch, git.edit(head, { [`src/${task}`]: `by hand, on ${head.sha}` }, 'person'));
}

async function changeMode({ ports, referee }: Site, mode: Ledger['mode']) {
  await setMode(ports, mode);
  referee.owner.mode = mode;
  return `the mode is ${mode}`;
}

export async function command(site: Site, given: OwnerCommand) {
  try {
    const decided = await runOwnerCommand(site.ports, given);
    tellReferee(site, given, decided);
    const { folder } = decided;
    if (folder && !site.git.local.has(folder.branch)) {
      site.referee.branchBegins(folder.branch);
      site.git.local.set(folder.branch, site.git.at(folder.start));
      site.git.worktrees.set(folder.worktree, { dirty: false });
    }
    return `${given.verb} ${decided.task}`;
  } catch (error) {
    if (!(error instanceof InputError) && !String(error).includes('rate limit')) throw error;
    return `${given.verb} is refused`;
  }
}

/** What each command means, in the referee's own terms. */
function tellReferee(
  { referee: { owner, must, merges, people }, git, runner, hosted }: Site,
  given: OwnerCommand,
  { task, folder }: Decided,
) {
  if (folder) merges.branchOf.set(task, folder.branch);
  const branch = merges.branchOf.get(task) ?? '';
  const lift = (...sets: Array<Pick<Set<string>, 'delete'>>) => sets.forEach((set) => set.delete(task));
  const { verb } = given;
  if (verb === 'hold') owner.held.add(task);
  if (verb === 'cancel') owner.cancelled.add(task);
  if (verb === 'stop') owner.stopped.add(task);
  if (verb === 'revert') owner.reverted.add(task);
  if (verb === 'approve') owner.approved.add(git.local.get(branch)!);
  if (verb === 'approve') people.approved(git.local.get(branch)!);
  if (verb === 'revise') lift(owner.stopped);
  if (verb === 'overrule') owner.overrule(git.local.get(branch)!);
  if (verb === 'take') {
    owner.taken.add(task);
    lift(owner.stopped, owner.landed);
  }
  if (verb === 'hand-back') {
    owner.handedBack.add(branch);
    lift(owner.taken);
  }
  if (verb === 'release') lift(owner.held, owner.stopped, owner.cancelled);
  if (verb === 'release' && owner.reverted.has(task)) lift(owner.landed);
  // After a rewind, a retry starts afresh.
  if (verb === 'cancel' || (verb === 'retry' && owner.rewound.size > 0)) merges.mayBeClosed(task);
  if (verb === 'adopt') {
    merges.published(task, hosted!.pulls[given.pr - 1].branch);
    lift(owner.cancelled, owner.landed);
    owner.rewound.clear();
  }
  if (verb === 'retry') {
    lift(owner.stopped, owner.cancelled, owner.landed, ...(given.keepHold ? [] : [owner.held]));
    for (const record of [owner.fixes, owner.handedBack]) record.delete(branch);
    // Retrying a repair also forgives what failed on the red base.
    if (task.startsWith('repair-')) owner.fixes.clear();
  }
  const running = [...runner.live.values()].some(({ spec }) => spec.assignment?.task.id === task);
  must(!running || (verb !== 'stop' && verb !== 'take'), `a job of ${task} outlived ${verb}`);
}
