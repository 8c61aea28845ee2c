import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { type Posted, postedSchema } from '../model/posted.ts';
import { listIfPresent, readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { keptPath } from '../os/state-folder.ts';

// Words of the owner that wait to enter the ledger, one to a file. The next holder of the lock takes them in.

export async function post(root: string, posted: Posted): Promise<void> {
  await mkdir(keptPath(root, 'inbox'), { recursive: true });
  await writeAtomic(keptPath(root, 'inbox', `${Date.now()}-${randomUUID()}.json`), JSON.stringify(posted));
}

/** Oldest first. */
export async function readInbox(root: string): Promise<Array<{ posted: Posted; remove: () => Promise<void> }>> {
  const names = (await listIfPresent(keptPath(root, 'inbox'))).filter((name) => name.endsWith('.json')).sort();
  const entries = names.map(async (name) => {
    const path = keptPath(root, 'inbox', name);
    const posted = postedSchema.safeParse(await readJsonIfWhole(path)).data;
    return posted ? [{ posted, remove: () => rm(path, { force: true }) }] : [];
  });
  return (await Promise.all(entries)).flat();
}
