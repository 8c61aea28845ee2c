import { dirname } from 'node:path';
import type { Decided } from '../engine/owner/commands.ts';
import { keptFolder, noteByHand } from '../git/own/by-hand.ts';
import { openWorktree } from '../git/worktree.ts';
import { messageOf } from '../model/errors.ts';
import type { Ledger } from '../model/ledger.ts';
import { usefulLines } from '../model/text/useful-lines.ts';
import { prepareCheckout } from '../worker/checkout/prepare.ts';
import { inForeground, spareSlot } from './foreground-job.ts';
import type { Workspace } from './workspace.ts';

/** Makes a task's folder ready for a person, as for an agent. Returns what they should know of it. */
export async function takeFolder(
  { root, config }: Workspace,
  ledger: Ledger,
  folder: NonNullable<Decided['folder']>,
): Promise<string[]> {
  const { worktree, start, base } = folder;
  const head = await openWorktree(root, folder, start, base);
  const job = { work: { kind: 'hand-back' }, slot: spareSlot(ledger), base: base.tip } as const;
  const fault = await inForeground(
    { name: 'take', root, job, config, base: base.name, worktrees: dirname(worktree) },
    async (context) => {
      const [failed] = await prepareCheckout(context, worktree, head);
      return failed && `${failed.command} failed: ${usefulLines(failed.output ?? '')}`;
    },
  ).catch(messageOf);
  await noteByHand(worktree);
  return [
    ...(fault ? [`Its setup is not done, so run that yourself. ${fault}`] : []),
    `Files that git ignores, and those of copy, never merge. Any that you write are moved to ${keptFolder(worktree)} after the merge.`,
  ];
}
