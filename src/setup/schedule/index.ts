import { rm } from 'node:fs/promises';
import type { Config } from '../../config/config.ts';
import { readIfPresent } from '../../os/files.ts';
import { findProgram } from '../../os/paths.ts';
import { keptPath, makeIgnoredFolder, statePath } from '../../os/state-folder.ts';
import { readScheduleRecord, writeScheduleRecord } from '../../report/schedule-record.ts';
import { forbidWaking } from '../../store/wake.ts';
import { cron } from './cron.ts';
import { type Driver, type Entry, entryName, probeName, tickEntry } from './entry.ts';
import { launchd } from './launchd.ts';
import { systemd } from './systemd.ts';
import { windows } from './windows.ts';

export type DriverName = 'cron' | 'systemd' | 'launchd' | 'windows';
export const DRIVERS: Record<DriverName, Driver> = { cron, systemd, launchd, windows };

/** The one that was asked for, else the one that has the schedule, else the system's usual one. */
export async function chooseDriver(root: string, asked?: DriverName): Promise<DriverName> {
  const chosen = asked ?? (await recordedDriver(root));
  if (chosen) return chosen;
  if (process.platform === 'win32') return 'windows';
  if (process.platform === 'darwin') return 'launchd';
  // cron comes first because it runs while the user is logged out.
  return !findProgram('crontab') && findProgram('systemctl') ? 'systemd' : 'cron';
}

/** One repository has one entry, so another scheduler's is removed. */
export async function installSchedule(
  root: string,
  config: Config,
  driver: DriverName,
): Promise<{ entry: Entry; note?: string }> {
  const entry = tickEntry(root, config);
  const before = await recordedDriver(root);
  await makeIgnoredFolder(statePath(root));
  const note = await DRIVERS[driver].install(entry);
  await writeScheduleRecord(root, { driver, at: Date.now(), interval: entry.interval });
  if (before && before !== driver) await DRIVERS[before].remove(entry.name);
  return { entry, note };
}

/** Running jobs go on, but start no further tick. */
export async function removeSchedule(root: string, driver: DriverName): Promise<boolean> {
  // A doctor that was killed has left its own entry behind.
  const names = [entryName(root), probeName(root)];
  let removed = false;
  for (const name of names) if (await DRIVERS[driver].remove(name)) removed = true;
  if (((await recordedDriver(root)) ?? driver) !== driver) return removed;
  await writeScheduleRecord(root, undefined);
  await forbidWaking(root);
  for (const file of names.flatMap((name) => [`${name}.sh`, `${name}.path`]))
    await rm(keptPath(root, file), { force: true });
  return removed;
}

/** What the launcher logged of the last run, and its exit code if it got that far. */
export async function lastRun(root: string): Promise<{ lines: string[]; exit?: number }> {
  const log = (await readIfPresent(statePath(root, 'schedule.log'))) ?? '';
  const all = log.split(/\r?\n/).filter(Boolean);
  // Lines after an exit come from a run whose launcher did not even start.
  const from = all.slice(0, -1).findLastIndex((line) => /^== .* exit -?\d+$/.test(line)) + 1;
  const exit = /^== .* exit (-?\d+)$/.exec(all.at(-1) ?? '')?.[1];
  return { lines: all.slice(from).slice(-12), exit: exit === undefined ? undefined : Number(exit) };
}

async function recordedDriver(root: string): Promise<DriverName | undefined> {
  const record = await readScheduleRecord(root);
  return (Object.keys(DRIVERS) as DriverName[]).find((name) => name === record?.driver);
}
