import { existsSync } from 'node:fs';
import { appendFile, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../config/config.ts';
import type { Finding } from '../../model/finding.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { detach } from '../../os/process/detach.ts';
import { createExclusive, readJsonIfWhole, removeTree, unlessMissing, writeAtomic } from '../../os/files.ts';
import { isAlive, ownIdentity, type ProcessIdentity } from '../../os/process/identity.ts';
import { makeIgnoredFolder, statePath } from '../../os/state-folder.ts';
import { probeName, tickEntry } from './entry.ts';
import { type DriverName, DRIVERS, lastRun } from './index.ts';

/** Time for a scheduler to end whatever a run has left behind. */
const SETTLE = 3 * SECOND;
const CHECKS_LIMIT = 10 * MINUTE;

interface Probe {
  root: string;
  config: Config;
  driver: DriverName;
  /** For the `doctor` that the scheduler runs. */
  flags: string[];
  signal: AbortSignal;
}

/**
 * Has the scheduler itself run `doctor`, from a second entry that is removed afterwards. That run leaves a process
 * behind as a tick leaves a job, and the three meet in a folder.
 */
export async function probeSchedule({ root, config, driver, flags, signal }: Probe): Promise<Finding[]> {
  await makeIgnoredFolder(statePath(root));
  const folder = await mkdtemp(statePath(root, 'probe-'));
  const usual = tickEntry(root, config, ['doctor', '--probe', folder, ...flags]);
  const entry = { ...usual, name: probeName(root), interval: MINUTE };
  const scheduler = DRIVERS[driver];
  const appears = async (name: string, limit: number): Promise<boolean> =>
    (await waitFor(() => signal.aborted || existsSync(join(folder, name)), limit)) && !signal.aborted;
  const fail = (message: string): Finding => ({
    check: driver,
    status: 'fail',
    message: signal.aborted ? 'interrupted' : message,
  });
  try {
    await scheduler.install(entry);
    await scheduler.start?.(entry.name);
    if (!(await appears('claim', 80 * SECOND))) {
      const logged = (await lastRun(root)).lines.slice(-3).join(' ');
      return [fail(`no run began. Is its service running? ${logged && `The log ends: ${logged}`}`)];
    }
    if (!(await appears('findings', CHECKS_LIMIT)))
      return [fail('its run did not finish: orchestrator schedule status')];
    const there = (await readJsonIfWhole<Finding[]>(join(folder, 'findings'))) ?? [];
    const findings = there
      .filter(({ status }) => status === 'fail')
      .map(({ check, message }) => fail(`in its environment, ${check}: ${message}`));
    if (findings.length === 0)
      findings.push({ check: driver, status: 'ok', message: 'every check passes in its environment' });
    if (!(await appears('survived', 30 * SECOND)))
      return [...findings, fail('it ended a job together with its tick. Use another --driver, or orchestrator run')];
    await scheduler.start?.(entry.name);
    if (scheduler.start && !(await appears('again', 80 * SECOND)))
      return [...findings, fail('it starts no tick while a job runs. Use another --driver, or orchestrator run')];
    return [...findings, { check: driver, status: 'ok', message: 'a job outlives the run that started it' }];
  } finally {
    await removeTree(folder);
    await scheduler.remove(entry.name);
  }
}

/** The scheduler's side. Only its first run does the checks. */
export async function answerProbe(folder: string, examine: () => Promise<Finding[]>): Promise<void> {
  if (!(await unlessMissing(createExclusive(join(folder, 'claim'), JSON.stringify(ownIdentity()))))) {
    if (existsSync(join(folder, 'survived'))) await appendFile(join(folder, 'again'), '');
    return;
  }
  const findings = await examine();
  await detach('orchestrator', ['doctor', '--outlive', folder], { cwd: process.cwd() });
  await writeAtomic(join(folder, 'findings'), JSON.stringify(findings));
}

/** Stands for a job: it says that it is alive once the run has gone, and stays until the probe is over. */
export async function outliveProbe(folder: string): Promise<void> {
  const limit = 3 * MINUTE;
  const run = await readJsonIfWhole<ProcessIdentity>(join(folder, 'claim'));
  if (!run || !(await waitFor(() => !isAlive(run), limit))) return;
  await sleep(SETTLE);
  await unlessMissing(writeFile(join(folder, 'survived'), ''));
  await waitFor(() => !existsSync(folder), limit);
}

async function waitFor(condition: () => boolean, limit: number): Promise<boolean> {
  const end = Date.now() + limit;
  while (!condition()) {
    if (Date.now() > end) return false;
    await sleep(200);
  }
  return true;
}
