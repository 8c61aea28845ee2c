// Where each action item can be answered.
import type { View } from '../../engine/ports.ts';
import { type ActionItem, publicItem } from '../../model/plan.ts';
import { readJsonIfWhole, writeAtomic } from '../../os/files.ts';
import { makeIgnoredFolder, statePath } from '../../os/state-folder.ts';

export type LinkedItem = ActionItem & { url?: string };

/** The commands that a comment on a pull request can give. */
const ON_THE_FORGE = ['answer', 'approve', 'release', 'retry', 'cancel', 'revise'];

/** `address` is a workspace's page on the dashboard. It holds no token. */
export async function noteDashboard(root: string, address: string): Promise<void> {
  await makeIgnoredFolder(statePath(root));
  await writeAtomic(statePath(root, 'dashboard.json'), JSON.stringify({ address }));
}

/** The page of the dashboard that was last started for this repository. */
export async function dashboardOf(root: string): Promise<string | undefined> {
  return (await readJsonIfWhole<{ address: string }>(statePath(root, 'dashboard.json')))?.address;
}

export function linkedItem({ world, plan }: View, item: ActionItem, dashboard: string | undefined): LinkedItem {
  const { task, remedy } = item;
  const change = plan.ledger.changes.find((open) => open.task === task);
  const issue = world.roadmap.tasks.find(({ id }) => id === task)?.url;
  const page = dashboard && (task === undefined ? dashboard : `${dashboard}/task?id=${encodeURIComponent(task)}`);
  // An edit that waits for approval before its push is not on the pull request.
  const unseen = remedy?.verb === 'approve' && remedy.sha !== change?.pushed?.sha;
  const onForge = remedy?.verb === 'shell' || (ON_THE_FORGE.includes(remedy?.verb ?? '') && !unseen);
  const best = remedy?.verb === 'answer' ? (issue ?? change?.url) : onForge ? change?.url : undefined;
  const url = best ?? page ?? change?.url ?? issue;
  return { ...publicItem(item), ...(url && { url }) };
}
