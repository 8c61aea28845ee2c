import { rm } from 'node:fs/promises';
import { detach } from '../os/process/detach.ts';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { makeIgnoredFolder, statePath } from '../os/state-folder.ts';

/** Lets finishing jobs start ticks until then. It lapses, so that removing the schedule stops the loop. */
export async function permitWaking(root: string, until: number): Promise<void> {
  await makeIgnoredFolder(statePath(root));
  await writeAtomic(statePath(root, 'wake.json'), JSON.stringify({ until }));
}

export async function forbidWaking(root: string): Promise<void> {
  await rm(statePath(root, 'wake.json'), { force: true });
}

/** Starts a tick, if a scheduled one has lately permitted that. */
export async function wakeTick(root: string, env: NodeJS.ProcessEnv): Promise<void> {
  const permit = await readJsonIfWhole<{ until: number }>(statePath(root, 'wake.json'));
  if (permit && Date.now() < permit.until) await detach('orchestrator', ['tick', '--woken'], { cwd: root, env });
}
