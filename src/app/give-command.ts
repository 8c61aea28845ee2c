import type { OwnerCommand } from '../engine/owner/command.ts';
import type { Decided } from '../engine/owner/commands.ts';
import type { Ports, Store } from '../engine/ports.ts';
import { InputError, messageOf } from '../model/errors.ts';
import type { Ledger } from '../model/ledger.ts';
import { plural } from '../model/text/text.ts';
import { briefly, leaveForgeQueue } from './at-once.ts';
import { type ModeReply, restrain, runOwnerCommand, setMode, stopAll } from './owner.ts';
import { openControls, openWorkspace } from './workspace.ts';

/** What `--json` and the API give. `message` is all of it in words. */
export type Reply = Pick<Decided, 'task' | 'verb' | 'effect' | 'message' | 'next'> & { folder?: string };

const ENDS_IN_A_COMMAND = /: orchestrator (?:(?!\. ).)*$/;

/** Carries out a command on a task in the repository at `dir`. */
export async function giveCommand(dir: string, given: OwnerCommand): Promise<Reply> {
  const restrains = ['hold', 'stop', 'cancel'].includes(given.verb);
  const workspace = await openWorkspace(dir, { offline: restrains });
  const decided = await (restrains
    ? restrainKnown(workspace, given)
    : runOwnerCommand(workspace, given, (done) => withEditsAside(workspace.root, done)));
  const { task, verb, effect, message, folder, next } = decided;
  const queue = await leaveForgeQueue(decided.ledger, async () => workspace, task);
  const advice = folder ? await (await import('./take-folder.ts')).takeFolder(workspace, decided.ledger, folder) : [];
  // A full stop would be pasted with the command.
  const stop = ENDS_IN_A_COMMAND.test(message) ? '' : '.';
  const still = next ? `\nIt still waits: ${next.detail}\n  ${next.command}` : '';
  const lines = [`${task}: ${message}${stop}${still}`, ...advice, ...queue];
  return { task, verb, effect, message: lines.join('\n'), folder: folder?.worktree, next };
}

async function withEditsAside(root: string, decided: Decided): Promise<Decided> {
  const { unwanted, message } = decided;
  if (!unwanted) return decided;
  const { setEditsAside } = await import('../git/own/commit-work.ts');
  const outcome = await setEditsAside(root, unwanted, unwanted.head).then(
    (ref) => ref && `The fixer's unfinished edits are set aside in ${ref}`,
    (error: unknown) => `The fixer's unfinished edits are still in ${unwanted.worktree}: ${messageOf(error)}`,
  );
  return outcome ? { ...decided, message: `${message}. ${outcome}` } : decided;
}

/** Sets the mode in the repository at `dir`. */
export async function giveMode(dir: string, mode: Ledger['mode'], only?: string): Promise<ModeReply> {
  const controls = await openControls(dir);
  const reply = await setMode(controls, mode, only);
  const queue = mode === 'paused' ? await leaveQueueOf(dir, controls.store) : [];
  return { ...reply, message: [reply.message, ...queue].join('\n') };
}

/** Pauses the repository at `dir`, and ends every job. */
export async function giveStop(dir: string): Promise<{ mode: 'paused'; ended: number; message: string }> {
  const controls = await openControls(dir);
  const ended = await stopAll(controls);
  const said = `Paused, and ended ${plural(ended, 'job')}. Their work is kept. To go on: orchestrator resume`;
  return { mode: 'paused', ended, message: [said, ...(await leaveQueueOf(dir, controls.store))].join('\n') };
}

async function leaveQueueOf(dir: string, store: Store): Promise<string[]> {
  return leaveForgeQueue(await store.load(), () => openWorkspace(dir, { offline: true }));
}

/** A task that was pushed or reopened a moment ago is only known after a fetch. */
async function restrainKnown(ports: Ports, given: OwnerCommand): Promise<Decided> {
  return restrain(ports, given).catch(async (error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    await briefly(ports.repository.fetch(await ports.store.load())).catch(() => undefined);
    return restrain(ports, given);
  });
}
