import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { CONFIG_PATH } from '../config/location.ts';
import { unlessMissing } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';
import { LEDGER } from './ledger-file.ts';

/** Changes whenever the ledger or the config is written, by any process. */
export async function stampOf(root: string): Promise<string> {
  const files = [statePath(root, LEDGER), join(root, CONFIG_PATH)];
  return (await Promise.all(files.map((file) => unlessMissing(stat(file))))).map((seen) => seen?.mtimeMs).join();
}
