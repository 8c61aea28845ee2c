import type { OperationsConfig } from '../config/operations.ts';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';
import type { StandupData } from './standup/data.ts';

export type Settings = Pick<OperationsConfig, 'notify' | 'standup_dir' | 'env_file'>;

/** What the last tick left, for `status` and for the next standup. It decides nothing, and may be lost. */
export interface LastTick {
  at: number;
  /** Why it did not get as far as planning. */
  aborted?: string;
  failures?: string[];
  /** The keys of its action items, so that the next tick prints only the new ones. */
  items?: string[];
  /** From the last tick that did plan. */
  standup?: StandupData;
  /** Since when work has been left with nothing moving. */
  still_since?: number;
  /** Today's longest time without a tick, if that was hours. */
  gap?: { from: number; to: number };
  /** The newest day whose standup is final. */
  finalised?: string;
  /** From the last config that could be read, so that a broken one can still be reported. */
  settings?: Settings;
}

export async function readLastTick(root: string): Promise<LastTick | undefined> {
  const last = await readJsonIfWhole<LastTick | null>(statePath(root, 'last-tick.json'));
  return typeof last?.at === 'number' ? last : undefined;
}

export async function writeLastTick(root: string, tick: LastTick): Promise<void> {
  await writeAtomic(statePath(root, 'last-tick.json'), JSON.stringify(tick), { mayBeLost: true });
}
