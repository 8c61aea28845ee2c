import { existsSync } from 'node:fs';
import type { Config } from '../config/config.ts';
import type { ConfigIssue } from '../config/location.ts';
import type { Ports } from '../engine/ports.ts';
import { forgeKind, openForge } from '../forge/registry.ts';
import { findCheckout } from '../git/checkout.ts';
import type { Checkout } from '../git/remote.ts';
import { screenedText } from '../harness/secrets.ts';
import { keptPath, statePath } from '../os/state-folder.ts';
import { fileReporter } from '../report/reporter.ts';
import { withLeases } from '../runner/lease.ts';
import { routingRunner } from '../runner/routing.ts';
import { type Availability, onThisMachine, sandboxAvailability } from '../sandbox/availability.ts';
import { sandboxRefusal } from '../sandbox/bubblewrap.ts';
import { openSources } from '../source/registry.ts';
import { loadConfig } from '../store/config/config-file.ts';
import { configInForce } from '../store/config/config-in-force.ts';
import { loadEnvFile } from '../store/config/env-file.ts';
import { fileStore } from '../store/file-store.ts';
import { planInProgress } from '../store/ledger-file.ts';
import { gitRepository } from './git-repository.ts';
import { withScreenedText } from './screened-forge.ts';
import { thisMachine } from './this-machine.ts';
import { withUpkeep } from './upkeep.ts';

/** A repository with its config, on the real ports. */
export interface Workspace extends Ports {
  root: string;
  checkout: Checkout;
  /** The base has edits to the config that the checkout lacks. They are in force. */
  configBehind: boolean;
}

type Controls = Pick<Ports, 'clock' | 'store' | 'runner'>;

/** Reads the config and writes nothing. `roadmap` replaces the config's. `offline`, looking never reaches the remote. */
export async function openWorkspace(
  dir: string | Checkout,
  { roadmap, offline }: { roadmap?: string; offline?: boolean } = {},
): Promise<Workspace> {
  const found = typeof dir === 'string' ? await findCheckout(dir) : dir;
  const { root } = found;
  const plan = roadmap ?? (await planInProgress(root));
  const sandbox = await sandboxAvailability(root);
  const inForce = await configInForce(found, {
    roadmap: plan,
    issues: (read) => [...checkSourceIssues(read, found), ...sandboxIssues(read, sandbox)],
  });
  const applied = (read: Config): Config => onThisMachine({ ...read, plan }, sandbox.whyNot);
  const config = applied(inForce.config);
  await loadEnvFile(root, config);
  const hosted = forgeKind(config, found.remote) !== 'local';
  const reporter = fileReporter(root, config, hosted);
  const { forge: unscreened, checkout } = await openForge(config, found);
  const forge = withScreenedText(unscreened, (text) => screenedText(text, config, root), hosted);
  return {
    root,
    checkout,
    config,
    configBehind: inForce.behind,
    async configAt(tip, mayWrite) {
      if (mayWrite) await sandbox.remember();
      const newer = await inForce.at(tip, mayWrite);
      return newer && applied(newer);
    },
    forge,
    ...controls(root),
    repository: gitRepository(checkout, config, { offline }),
    source: await openSources(config, checkout, forge),
    machine: thisMachine(root, config),
    reporter: withUpkeep(root, config, reporter),
  };
}

/** What it takes to pause or stop. That must work when the config is broken or the forge is down. */
export async function openControls(dir: string): Promise<Controls> {
  const { root } = await findCheckout(dir);
  if (!existsSync(keptPath(root)) && !existsSync(statePath(root))) await loadConfig(root);
  return controls(root);
}

function controls(root: string): Controls {
  const clock = { now: () => Date.now(), utcOffset: () => -new Date().getTimezoneOffset() };
  return { clock, store: fileStore(root), runner: withLeases(routingRunner(root), root, clock) };
}

function checkSourceIssues(config: Config, { remote }: Checkout): ConfigIssue[] {
  const hostedCi = forgeKind(config, remote) !== 'local' && config.ci !== 'none';
  if (config.checks.length > 0 || hostedCi || config.hardware) return [];
  const message =
    'nothing would test a change before it merges.\nAdd the command that runs your tests, such as checks: [npm test].';
  return [{ path: ['checks'], message }];
}

function sandboxIssues({ sandbox }: Config, { whyNot }: Availability): ConfigIssue[] {
  const why = sandbox?.required ? whyNot() : undefined;
  return why === undefined ? [] : [{ path: ['sandbox'], message: sandboxRefusal(why) }];
}
