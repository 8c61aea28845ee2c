import { type Ledger, LEDGER_VERSION, emptyLedger } from '../model/ledger.ts';
import { ledgerSchema } from '../model/ledger-schema.ts';
import { listIfPresent, readIfPresent, writeAtomic } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';

const LEDGER = 'ledger.json';
const PREVIOUS = 'ledger.previous.json';

/** A ledger that is damaged, or missing from a state folder that has been used, is never read as a fresh one. */
export async function loadLedger(root: string): Promise<Ledger> {
  const path = statePath(root, LEDGER);
  const text = await readIfPresent(path);
  const remedy = `It has been left as it is. ${PREVIOUS} beside it is the copy before it.`;
  if (text === undefined) {
    const used = (await listIfPresent(statePath(root))).some((name) => name === PREVIOUS || name === 'jobs');
    // A first tick may have saved it and started a job between the two reads.
    if (used && (await readIfPresent(path)) !== undefined) return loadLedger(root);
    if (used)
      throw new Error(`${path} is missing, but jobs have run here. Restore it, or remove the folder to start afresh.`);
    return emptyLedger();
  }
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    throw new Error(`${path} is damaged: it is not JSON. ${remedy}`);
  }
  const version = typeof data === 'object' && data !== null && 'version' in data ? data.version : undefined;
  if (typeof version === 'number' && version > LEDGER_VERSION) {
    throw new Error(
      `${path} is version ${version}, from a newer roadmap-orchestrator. It is untouched. Upgrade to go on.`,
    );
  }
  const parsed = ledgerSchema.safeParse(data);
  if (!parsed.success)
    throw new Error(`${path} is damaged at ${parsed.error.issues[0]?.path.join('.') || 'its top'}. ${remedy}`);
  return parsed.data;
}

/** Only for the holder of the lock. */
export async function saveLedger(root: string, ledger: Ledger): Promise<void> {
  const path = statePath(root, LEDGER);
  const [before, text] = [await readIfPresent(path), ledgerText(ledger)];
  if (before === text) return;
  if (before !== undefined) await writeAtomic(statePath(root, PREVIOUS), before);
  await writeAtomic(path, text);
}

/** Indented for people, with one line for each finished task. */
function ledgerText({ finished, ...open }: Ledger): string {
  const lines = finished.map((line) => `\n    ${JSON.stringify(line)}`).join(',');
  return `${JSON.stringify(open, undefined, 2).slice(0, -2)},\n  "finished": [${lines}\n  ]\n}\n`;
}
