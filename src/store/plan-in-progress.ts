import { readFile } from 'node:fs/promises';
import type { Ledger } from '../model/ledger.ts';
import { unlessMissing } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';

/** The roadmap given to `run PLAN`, while every open change is one of its tasks. Until then it stands in for the config's. */
export async function planInProgress(root: string): Promise<string | undefined> {
  const bytes = await unlessMissing(readFile(statePath(root, 'ledger.json')));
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
