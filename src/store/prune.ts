import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { worktreesFolder } from '../git/checkout.ts';
import { removeJobScratch } from '../git/scratch.ts';
import type { Ledger } from '../model/ledger.ts';
import type { OperationsConfig } from '../config/operations.ts';
import { DAY, HOUR } from '../model/time.ts';
import { listIfPresent, readJsonIfWhole, removeTree, unlessMissing, writeAtomic } from '../os/files.ts';
import { keptPath, statePath } from '../os/state-folder.ts';
import { keepEvents } from './events.ts';
import { jobFolder } from './job-folder.ts';

/** Once an hour, removes ended jobs' scratch, and the old job folders and events that the ledger has no use for. Only for the holder of the lock. */
export async function prune(root: string, ledger: Ledger, keep: OperationsConfig['keep'], now: number): Promise<void> {
  const stamp = statePath(root, 'pruned.json');
  if (Math.abs(now - ((await readJsonIfWhole<{ at: number }>(stamp))?.at ?? 0)) < HOUR) return;
  await writeAtomic(stamp, JSON.stringify({ at: now }));

  // Work that could not be collected still waits for the owner, who will want its logs.
  const unsettled = [...ledger.changes, ...ledger.finished.filter(({ leftover }) => leftover)];
  const tasks = new Set<string | undefined>(unsettled.map(({ task }) => task));
  const needed = new Set([...ledger.baseJobs, ...ledger.changes.flatMap(({ jobs }) => jobs)].map(({ id }) => id));
  for (const { job } of ledger.done?.acceptances ?? []) needed.add(job);
  await keepEvents(root, ({ at, task, job }) => {
    if (job !== undefined && tasks.has(task)) needed.add(job);
    return tasks.has(task) || now - at < keep.events;
  });

  for (const id of await listIfPresent(statePath(root, 'jobs'))) {
    const { path, claim, result } = jobFolder(root, id);
    if (existsSync(result)) await removeJobScratch(worktreesFolder(root), id);
    if (needed.has(id)) continue;
    // A supervisor that the ledger has forgotten still touches its claim.
    const [ended, ...others] = await Promise.all([result, claim, path].map(modified));
    const limit = ended ? keep.jobs : Math.max(keep.jobs, DAY);
    // One that Windows holds open goes another time.
    if (now - Math.max(ended ?? 0, ...others) > limit) await removeTree(path).catch(() => undefined);
  }
  const removeOld = async (folder: string, isNeedless: (name: string) => boolean): Promise<void> => {
    for (const name of (await listIfPresent(folder)).filter(isNeedless)) {
      if (now - (await modified(join(folder, name))) > DAY) await removeTree(join(folder, name));
    }
  };
  for (const folder of [statePath(root), keptPath(root)]) await removeOld(folder, (name) => name.endsWith('.tmp'));
  await removeOld(keptPath(root, 'jobs'), (name) => !needed.has(name.split('.')[0] ?? ''));
}

async function modified(path: string): Promise<number> {
  return (await unlessMissing(stat(path)))?.mtimeMs ?? 0;
}
