import { mkdir, rm } from 'node:fs/promises';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { keptPath, migrateKeptFiles } from '../os/state-folder.ts';

const RECORD = 'schedule.json';

/** That a schedule was installed, so that one which never fires is noticed. */
export interface ScheduleRecord {
  driver: string;
  at: number;
  /** The longest time between two firings. */
  interval: number;
}

export async function readScheduleRecord(root: string): Promise<ScheduleRecord | undefined> {
  return readJsonIfWhole<ScheduleRecord>(keptPath(root, RECORD));
}

export async function writeScheduleRecord(root: string, record: ScheduleRecord | undefined): Promise<void> {
  const path = keptPath(root, RECORD);
  await migrateKeptFiles(root);
  if (!record) return rm(path, { force: true });
  await mkdir(keptPath(root), { recursive: true });
  await writeAtomic(path, JSON.stringify(record));
}
