import { readFile } from 'node:fs/promises';
import { digest } from '../model/digest.ts';
import { emptyLedger, type Ledger, LEDGER_VERSION } from '../model/ledger.ts';
import { ledgerSchema } from '../model/ledger-schema.ts';
import { listIfPresent, readIfPresent, unlessMissing, writeAtomic } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';
import { appendEvents } from './events.ts';

const LEDGER = 'ledger.json';
/**
 * The same text again. An older copy would not do: the one save that it lacks may be a pause, a cancel or a started
 * job, and neither the job folders nor the forge could show that it is not.
 */
const COPY = 'ledger.copy.json';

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
  const valid = ledgerSchema.safeParse({ ...ledger, finished: ledger.finished.slice(-1) });
  if (!valid.success)
    throw new Error(`The ledger was not saved: it would be ${misshapen(valid.error)}. This is a bug.`);
  const text = ledgerText(ledger);
  for (const path of [statePath(root, LEDGER), statePath(root, COPY)]) {
    if ((await readIfPresent(path)) !== text) await writeAtomic(path, text);
  }
}

/** Only for the holder of the lock. Sets a damaged ledger aside and restores it, where that is safe. */
export async function mendLedger(root: string): Promise<void> {
  const [text, copy] = await Promise.all([LEDGER, COPY].map((name) => readIfPresent(statePath(root, name))));
  if (text === copy) return;
  const found = await examine(root);
  if ('refusal' in found || !found.damage) return;
  const { bytes, keptAs, message } = found.damage;
  if (bytes) await writeAtomic(keptAs, bytes);
  await appendEvents(root, [{ at: Date.now(), kind: 'ledger-recovered', message }]);
  await saveLedger(root, found.ledger);
}

interface Damage {
  /** Absent if the file is missing. */
  bytes?: Buffer;
  keptAs: string;
  message: string;
}

async function examine(root: string): Promise<{ ledger: Ledger; damage?: Damage } | { refusal: string }> {
  const path = statePath(root, LEDGER);
  const bytes = await unlessMissing(readFile(path));
  const own = read(bytes?.toString());
  if ('ledger' in own) return own;
  if (own.newer) return { refusal: `${path} is ${own.fault}. It is untouched. Upgrade to go on.` };

  // Jobs are listed before the copy is read: each is in the copy before it has a folder.
  const jobs = await listIfPresent(statePath(root, 'jobs'));
  const copyText = await readIfPresent(statePath(root, COPY));
  if (!bytes && copyText === undefined && jobs.length === 0) return { ledger: emptyLedger() };
  // A first tick may have saved it since the first read.
  if (!bytes && (await readIfPresent(path)) !== undefined) return examine(root);

  const copy = current(read(copyText), jobs);
  if ('fault' in copy) return { refusal: `${path} is ${own.fault}, and ${COPY} is ${copy.fault}.\n${wayOn(root)}` };
  const keptAs = statePath(root, `ledger.damaged-${digest(bytes?.toString('latin1') ?? '')}.json`);
  const message = `${LEDGER} was ${own.fault}, so its copy is used${bytes ? `. The damaged file is set aside as ${keptAs}` : ''}`;
  return { ledger: { ...copy.ledger, recovered: message }, damage: { bytes, keptAs, message } };
}

function read(text: string | undefined): Reading {
  if (text === undefined) return { fault: 'missing' };
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    return { fault: 'damaged (it is not JSON)' };
  }
  const version = typeof data === 'object' && data !== null && 'version' in data ? data.version : undefined;
  if (typeof version === 'number' && version > LEDGER_VERSION)
    return { fault: `version ${version}, from a newer roadmap-orchestrator`, newer: true };
  const parsed = ledgerSchema.safeParse(data);
  return parsed.success ? { ledger: parsed.data } : { fault: misshapen(parsed.error) };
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
    `Then put back ${LEDGER} from a backup, or move ${statePath(root)} away to start afresh.`,
    'Merged tasks stay done, and branches and worktrees are kept. Pauses, holds and cancels must be given again.',
  ].join('\n');
}

/** Indented for people, with one line for each finished task. */
function ledgerText({ finished, ...open }: Ledger): string {
  const lines = finished.map((line) => `\n    ${JSON.stringify(line)}`).join(',');
  return `${JSON.stringify(open, undefined, 2).slice(0, -2)},\n  "finished": [${lines}\n  ]\n}\n`;
}
