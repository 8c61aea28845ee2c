import type { OwnerCommand } from '../engine/owner/command.ts';
import type { Decided } from '../engine/owner/commands.ts';
import { openWorktree } from '../git/worktree.ts';
import { runOwnerCommand } from './owner.ts';
import { openWorkspace } from './workspace.ts';

/** What `--json` and the API give. `message` is all of it in words. */
export type Reply = Pick<Decided, 'task' | 'verb' | 'effect' | 'message' | 'next'> & { folder?: string };

const ENDS_IN_A_COMMAND = /: orchestrator (?:(?!\. ).)*$/;

/** Carries out a command on a task in the repository at `dir`. */
export async function giveCommand(dir: string, given: OwnerCommand): Promise<Reply> {
  const workspace = await openWorkspace(dir);
  const { task, verb, effect, message, folder, next } = await runOwnerCommand(workspace, given);
  if (folder) await openWorktree(workspace.root, folder, folder.start, folder.base);
  // A full stop would be pasted with the command.
  const stop = ENDS_IN_A_COMMAND.test(message) ? '' : '.';
  const still = next ? `\nIt still waits: ${next.detail}\n  ${next.command}` : '';
  return { task, verb, effect, message: `${task}: ${message}${stop}${still}`, folder: folder?.worktree, next };
}
