import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { CONFIG_PATH } from '../config/location.ts';
import type { Reporter } from '../engine/ports.ts';
import { findCheckout } from '../git/checkout.ts';
import { masked, secretsOf } from '../harness/secrets.ts';
import { messageOf } from '../model/errors.ts';
import { readLastTick, type Settings } from '../report/last-tick.ts';
import { reportAbort, settingsOf } from '../report/reporter.ts';
import { loadConfig } from '../store/config/config-file.ts';
import { loadEnvFile } from '../store/config/env-file.ts';
import { fileStore } from '../store/file-store.ts';
import { prune } from '../store/prune.ts';

/** Keeps secrets out of what a tick reports, and prunes the state folder while the tick still has the lock. */
export function withUpkeep(root: string, config: Config, reporter: Reporter): Reporter {
  const mask = (text: string): string => masked(text, secretsOf(config));
  return {
    ...reporter,
    async publish(view, failures) {
      // First, since a full disk is when it is needed most.
      const untidy = await prune(root, view.plan.ledger, config.keep, view.world.now).then(
        () => [],
        (error: unknown) => [`pruning failed: ${messageOf(error)}`],
      );
      return reporter.publish(view, [...failures, ...untidy].map(mask));
    },
    aborted: (reason, now) => reporter.aborted(mask(reason), now),
  };
}

/** Leaves word of a tick that could not even open its workspace, in the standup and with the notifiers. */
export async function reportFailedStart(dir: string, error: unknown): Promise<void> {
  const root = await findCheckout(dir).then(
    (checkout) => checkout.root,
    // git itself may be what is missing, and schedulers start in the repository's top.
    () => process.cwd(),
  );
  if (!existsSync(join(root, CONFIG_PATH))) return;
  const settings = await readableSettings(root);
  await loadEnvFile(root, settings).catch(() => undefined);
  const release = await fileStore(root).lock(0);
  if (release) await reportAbort(root, settings, messageOf(error), Date.now()).finally(release);
}

/** The config's settings or, when it is broken, those that the last tick had. */
export async function readableSettings(root: string): Promise<Settings> {
  return loadConfig(root).then(settingsOf, async () => (await readLastTick(root))?.settings ?? { notify: [] });
}
