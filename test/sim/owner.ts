import type { OwnerCommand } from '../../src/engine/owner/command.ts';
import { InputError } from '../../src/model/errors.ts';
import type { Ledger } from '../../src/model/ledger.ts';
import type { Plan } from '../../src/model/plan.ts';
import { runOwnerCommand, setMode, stopAll } from '../../src/app/owner.ts';
import { roadmapOf } from './fakes/codebase.ts';
import type { Random } from './random.ts';
import type { Site } from './site.ts';

/** Any command, sensible or not. */
export async function meddle(site: Site, random: Random) {
  const { owner } = site.referee;
  if (owner.mode !== 'running') return changeMode(site, 'running');
  if (random.chance(0.25)) return changeMode(site, random.pick(['paused', 'draining'] as const)!);
  if (random.chance(0.1)) return stopAll(site.ports).then(() => changeMode(site, 'paused'));
  const task = random.pick(roadmapOf(site.git.tip().tree).tasks)?.id;
  return task && command(site, { verb: random.pick(['hold', 'cancel', 'retry', 'approve'] as const)!, task });
}

/** Does what each action item asks, and nothing else. */
export async function obey(site: Site, { actionItems, waits }: Plan, random: Random) {
  const { hosted } = site;
  const done: string[] = [];
  for (const item of actionItems) {
    const [, verb, task, , named] = item.command.split(' ');
    const reason = waits.find((wait) => wait.task === item.task)?.reason;
    const pull = hosted?.open().find(({ title }) => title.startsWith(`${task}:`));
    if (reason === 'refused') hosted!.refusing = false;
    if (pull && reason === 'draft') pull.draft = false;
    if (pull && reason === 'human-review') pull.requestedChanges = undefined;
    if (verb === 'resume') done.push(await changeMode(site, 'running'));
    if (verb === 'answer') done.push(await command(site, { verb, task, text: 'yes' }));
    if (verb === 'retry' || verb === 'approve' || verb === 'cancel' || verb === 'release')
      done.push(await command(site, { verb, task }));
    if (verb === 'adopt' && random.chance(0.5)) hosted!.pulls[Number(task) - 1].state = 'closed';
    else if (verb === 'adopt') done.push(await command(site, { verb, pr: Number(task), task: named }));
  }
  return `the owner follows the action items: ${done.join('; ')}`;
}

async function changeMode({ ports, referee }: Site, mode: Ledger['mode']) {
  await setMode(ports, mode);
  referee.owner.mode = mode;
  return `the mode is ${mode}`;
}

async function command({ ports, referee: { owner }, git }: Site, given: OwnerCommand) {
  try {
    const { task, ledger } = await runOwnerCommand(ports, given);
    const branch = ledger.changes.find((change) => change.task === task)?.branch ?? '';
    if (given.verb === 'hold') owner.held.add(task);
    if (given.verb === 'cancel') owner.cancelled.add(task);
    if (given.verb === 'approve') owner.approved.add(git.local.get(branch)!);
    if (given.verb === 'retry') for (const set of [owner.held, owner.cancelled, owner.landed]) set.delete(task);
    if (given.verb === 'release') for (const set of [owner.held, owner.cancelled]) set.delete(task);
    if (given.verb === 'adopt') for (const set of [owner.cancelled, owner.landed]) set.delete(task);
    if (given.verb === 'adopt') owner.rewound.clear();
    // Retrying a repair also forgives what failed on the red base.
    if (given.verb === 'retry' && task.startsWith('repair-')) owner.fixes.clear();
    if (given.verb === 'retry') owner.fixes.delete(branch);
    return `${given.verb} ${task}`;
  } catch (error) {
    if (!(error instanceof InputError) && !String(error).includes('rate limit')) throw error;
    return `${given.verb} is refused`;
  }
}
