import { existsSync, readFileSync } from 'node:fs';
import { mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { CONFIG_PATH } from '../config/location.ts';
import { digest } from '../model/digest.ts';
import { emptyLedger, type Ledger, LEDGER_VERSION, ledgerSchema } from '../model/ledger.ts';
import { ifPresent, listIfPresent, readIfPresent, unlessMissing, writeAtomic } from '../os/files.ts';
import { keptPath, makeIgnoredFolder, statePath } from '../os/state-folder.ts';
import { appendEvents, eventsPath } from './events.ts';
import { migrated, versionOf } from './migrate.ts';

export const LEDGER = 'ledger.json';
/**
 * The same text again, where `git clean` does not reach. An older copy would not do: the one save that it lacks may be
 * a pause, a cancel or a started job, and neither the job folders nor the forge could show that it is not.
 */
const COPY = 'ledger.copy.json';

/** How many of the newest lines of history are checked on every reading. */
const RECENT = 20;

type Reading = { ledger: Ledger } | { fault: string; newer?: boolean };

/** Reads only. A damaged ledger is read from its copy, and never as a fresh one. */
export async function loadLedger(root: string): Promise<Ledger> {
  const found = await examine(root);
  if ('refusal' in found) throw new Error(found.refusal);
  return found.ledger;
}

/** Only for the holder of the lock. Nothing is acted on until this returns, so either file alone is safe to go on from. */
export async function saveLedger(root: string, ledger: Ledger): Promise<void> {
  // A fault of the program's own would spoil both files. Only the newest line of history can be new.
  const valid = check({ ...ledger, finished: ledger.finished.slice(-1) });
  if (!valid.success)
    throw new Error(`The ledger was not saved: it would be ${misshapen(valid.error)}. This is a bug.`);
  const bytes = Buffer.from(ledgerText(ledger));
  await Promise.all([makeIgnoredFolder(statePath(root)), mkdir(keptPath(root), { recursive: true })]);
  for (const path of [statePath(root, LEDGER), keptPath(root, COPY)]) {
    if (!bytesOf(path)?.equals(bytes)) await writeAtomic(path, bytes);
  }
}

/**
 * Only for the holder of the lock. Sets a damaged ledger aside and restores it, where that is safe.
 * True if both files were there and alike, so that there was nothing to do.
 */
export async function mendLedger(root: string): Promise<boolean> {
  if (agreesWithCopy(root, bytesOf(statePath(root, LEDGER)))) return true;
  const found = await examine(root);
  if ('refusal' in found || !found.damage) return false;
  const { bytes, keptAs, message } = found.damage;
  if (bytes) await writeAtomic(keptAs, bytes);
  await saveLedger(root, found.ledger);
  await appendEvents(root, [{ at: Date.now(), kind: 'ledger-recovered', message }]);
  return false;
}

interface Damage {
  /** Absent if the file is missing. */
  bytes?: Buffer;
  keptAs: string;
  message: string;
}

async function examine(root: string): Promise<{ ledger: Ledger; damage?: Damage } | { refusal: string }> {
  const path = statePath(root, LEDGER);
  const bytes = bytesOf(path);
  const own = read(bytes?.toString(), agreesWithCopy(root, bytes));
  if ('ledger' in own) return own;
  if (own.newer) return { refusal: `${path} is ${own.fault}. It is untouched. Upgrade to go on.` };

  // Jobs are listed before the copy is read: each is in the copy before it has a folder.
  const jobs = await listIfPresent(statePath(root, 'jobs'));
  const copyText = await readIfPresent(keptPath(root, COPY));
  if (!bytes && copyText === undefined && jobs.length === 0) return { ledger: emptyLedger() };
  // A first tick may have saved it since the first read.
  if (!bytes && (await readIfPresent(path)) !== undefined) return examine(root);

  const copy = current(read(copyText), jobs);
  if ('fault' in copy) return { refusal: `${path} is ${own.fault}, and ${COPY} is ${copy.fault}.\n${wayOn(root)}` };
  const keptAs = statePath(root, `ledger.damaged-${digest(bytes?.toString('latin1') ?? '')}.json`);
  if (!bytes && jobs.length === 0 && !existsSync(eventsPath(root))) {
    // Nothing is wrong with the disk and no decision is lost, so there is nothing for the owner to do.
    const message = `the state folder was emptied, as by git clean, so the ledger's copy is used. Older logs are gone`;
    return { ledger: copy.ledger, damage: { keptAs, message } };
  }
  const message = `${LEDGER} was ${own.fault}, so its copy is used${bytes ? `. The damaged file is set aside as ${keptAs}` : ''}`;
  return { ledger: { ...copy.ledger, recovered: message }, damage: { bytes, keptAs, message } };
}

function bytesOf(path: string): Buffer | undefined {
  return ifPresent(() => readFileSync(path));
}

function agreesWithCopy(root: string, bytes: Buffer | undefined): boolean {
  return bytes !== undefined && bytesOf(keptPath(root, COPY))?.equals(bytes) === true;
}

/**
 * A text that `agrees` with its copy is as it was saved, and each line of its history was checked when it was new.
 * Checking thousands again would double the cost of a tick. Those of an earlier format are all checked, which completes them.
 */
function read(text: string | undefined, agrees = false): Reading {
  if (text === undefined) return { fault: 'missing' };
  let stored: unknown;
  let data: unknown;
  try {
    stored = JSON.parse(text);
    data = migrated(stored);
  } catch (error) {
    return { fault: `damaged (${error instanceof SyntaxError ? 'it is not JSON' : 'a part of it is missing'})` };
  }
  const version = versionOf(stored);
  if (typeof version === 'number' && version > LEDGER_VERSION)
    return { fault: `version ${version}, from a newer roadmap-orchestrator`, newer: true };
  const history = agrees && version === LEDGER_VERSION ? (data as Ledger).finished : undefined;
  const older = Array.isArray(history) ? history.splice(0, Math.max(0, history.length - RECENT)) : [];
  const parsed = check(data, older.length === 0 && text.length > 200_000);
  if (!parsed.success) return { fault: misshapen(parsed.error) };
  return { ledger: { ...parsed.data, finished: older.concat(parsed.data.finished) } };
}

/** zod can generate a faster parser, which only a long text repays. */
function check(data: unknown, long = false): ReturnType<typeof ledgerSchema.safeParse> {
  return ledgerSchema.safeParse(data, { jitless: !long });
}

function misshapen({ issues }: { issues: Array<{ path: PropertyKey[] }> }): string {
  return `damaged (at ${issues[0]?.path.join('.') || 'its top'})`;
}

/** A job's folder starts with its number, so one that the copy has yet to give out shows the copy to be old. */
function current(copy: Reading, jobs: string[]): Reading {
  const later = 'ledger' in copy && jobs.find((name) => Number.parseInt(name, 10) >= copy.ledger.next_job);
  return later ? { fault: `older than job ${later}` } : copy;
}

function wayOn(root: string): string {
  return [
    'Nothing has been changed, and nothing starts. First let running jobs end: each leaves a result.json in jobs/.',
    `Then put back ${LEDGER} from a backup, or move ${statePath(root)} and ${keptPath(root)} away to start afresh.`,
    'Merged tasks stay done, and branches and worktrees are kept. Pauses, holds and cancels must be given again.',
  ].join('\n');
}

/** Indented for people, with one line for each finished task. */
function ledgerText({ finished, ...open }: Ledger): string {
  // Quotes within strings are escaped, so this only matches where a line starts.
  const lines = JSON.stringify(finished).slice(1, -1).replaceAll('{"task":', '\n    {"task":');
  return `${JSON.stringify(open, undefined, 2).slice(0, -2)},\n  "finished": [${lines}\n  ]\n}\n`;
}

/** The roadmap given to `run PLAN`, while every open change is one of its tasks. Until then it stands in for the config's. */
export async function planInProgress(root: string): Promise<string | undefined> {
  const bytes = bytesOf(statePath(root, LEDGER)) ?? bytesOf(keptPath(root, COPY));
  if (!bytes?.includes('"plan":')) return undefined;
  try {
    const plans = (JSON.parse(bytes.toString()) as Ledger).changes
      .filter(({ brief }) => brief === undefined)
      .map(({ plan }) => plan);
    return new Set(plans).size === 1 ? plans[0] : undefined;
  } catch {
    // Loading the ledger reports the damage.
    return undefined;
  }
}

/** Changes whenever the ledger or the config is written, by any process. */
export async function stampOf(root: string): Promise<string> {
  const files = [statePath(root, LEDGER), join(root, CONFIG_PATH)];
  return (await Promise.all(files.map((file) => unlessMissing(stat(file))))).map((seen) => seen?.mtimeMs).join();
}
