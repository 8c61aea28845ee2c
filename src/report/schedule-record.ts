import { rm } from 'node:fs/promises';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { makeIgnoredFolder, statePath } from '../os/state-folder.ts';

/** That a schedule was installed, so that one which never fires is noticed. */
export interface ScheduleRecord {
  driver: string;
  at: number;
  /** The longest time between two firings. */
  interval: number;
}

export async function readScheduleRecord(root: string): Promise<ScheduleRecord | undefined> {
  return readJsonIfWhole<ScheduleRecord>(statePath(root, 'schedule.json'));
}

export async function writeScheduleRecord(root: string, record: ScheduleRecord | undefined): Promise<void> {
  const path = statePath(root, 'schedule.json');
  if (!record) return rm(path, { force: true });
  await makeIgnoredFolder(statePath(root));
  await writeAtomic(path, JSON.stringify(record));
}
