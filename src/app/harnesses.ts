import { harnessNamed } from '../config/agents/harnesses.ts';
import type { Config } from '../config/config.ts';
import { type HarnessView, listHarnesses } from '../harness/listing.ts';
import { type Probe, type ProbeOptions, testHarness } from '../harness/probe.ts';
import { harnessSubject } from '../model/agent.ts';
import type { Trouble } from '../model/trouble.ts';
import { onThisMachine } from '../sandbox/availability.ts';
import { loadConfig } from '../store/config/config-file.ts';
import { loadEnvFile } from '../store/config/env-file.ts';
import { noSuchHarness } from '../store/config/harness-edit.ts';
import { fileStore } from '../store/file-store.ts';
import { loadLedger } from '../store/ledger-file.ts';
import { withLedger } from './owner.ts';

/** The config, with the variables that a tick would have now. It needs neither the remote nor the forge. */
export async function loadHarnessConfig(root: string): Promise<Config> {
  const config = await loadConfig(root);
  await loadEnvFile(root, config);
  return onThisMachine(config);
}

export async function harnessViews(root: string): Promise<HarnessView[]> {
  return listHarnesses(await loadHarnessConfig(root), await loadLedger(root), Date.now());
}

/** The owner's test of a harness. A pass shows that it is back, so it ends a cool-down. */
export async function tryHarness(config: Config, root: string, alias: string, options: ProbeOptions): Promise<Probe> {
  if (!harnessNamed(config, alias)) throw noSuchHarness(alias, Object.keys(config.harnesses));
  const began = Date.now();
  const probe = await testHarness(config, root, alias, options);
  const disproved = ({ action, subject, at }: Trouble): boolean =>
    action === 'job' && subject === harnessSubject(alias) && at <= began;
  if (!probe.ok || !(await loadLedger(root)).troubles.some(disproved)) return probe;
  const store = fileStore(root);
  await withLedger({ store }, async (ledger) => {
    await store.save({ ...ledger, troubles: ledger.troubles.filter((trouble) => !disproved(trouble)) });
  });
  return probe;
}
