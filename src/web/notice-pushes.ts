import type { Workspace } from '../app/workspace.ts';
import { remoteBranch } from '../engine/change/state.ts';
import type { View } from '../engine/ports.ts';
import { fetchBranches, remoteTips } from '../git/remote.ts';
import { needsApproval } from './shown-change.ts';

/** Fetches the branches that await approval and that somebody has pushed to. It uses git alone, so it costs no API request. */
export async function fetchPushes({ checkout }: Pick<Workspace, 'checkout'>, view: View): Promise<boolean> {
  const awaiting = view.plan.ledger.changes.filter(({ task, pushed }) => pushed && needsApproval(view, task));
  if (awaiting.length === 0 || !checkout.remote) return false;
  const tips = await remoteTips(checkout, awaiting.map(remoteBranch));
  const moved = awaiting.filter((change) => {
    const known = view.world.git.branches.get(change.branch)?.remote;
    return (tips.get(remoteBranch(change)) ?? known) !== known;
  });
  if (moved.length > 0) await fetchBranches(checkout, moved.map(remoteBranch));
  return moved.length > 0;
}
