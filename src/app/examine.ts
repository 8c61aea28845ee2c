import { masked, secretsOf } from '../harness/secrets.ts';
import { InputError, messageOf } from '../model/errors.ts';
import { ForgeError } from '../model/forge.ts';
import type { Finding } from '../model/finding.ts';
import { checkHarnesses, checkIndependence } from '../setup/doctor/agents.ts';
import { type Check, fail, type DoctorContext } from '../setup/doctor/check.ts';
import { checkFilters, checkLfs, checkSigning } from '../setup/doctor/commits.ts';
import { checkBase, checkForge, checkRules } from '../setup/doctor/forge.ts';
import {
  checkDisk,
  checkEnvFile,
  checkLaunchd,
  checkNotifiers,
  checkSleep,
  checkTicks,
  checkToken,
} from '../setup/doctor/machine.ts';
import { checkGit, checkOwnerTasks, checkRemote, checkRoadmap } from '../setup/doctor/repository.ts';
import { checkSandbox } from '../setup/doctor/sandbox.ts';
import { checkRunners } from '../runner/slurm/doctor.ts';
import { checkTrain } from '../setup/doctor/train.ts';
import { look } from '../tick/tick.ts';
import { tryChecks } from './try-checks.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

/** All that `doctor` checks, in the order that it prints. */
const CHECKS: Array<[name: string, check: Check]> = [
  ['git', checkGit],
  ['remote', checkRemote],
  ['forge', checkForge],
  ['token', checkToken],
  ['rules', checkRules],
  ['train', checkTrain],
  ['base', checkBase],
  ['signing', checkSigning],
  ['lfs', checkLfs],
  ['filters', checkFilters],
  ['roadmap', checkRoadmap],
  ['disk', checkDisk],
  ['env_file', checkEnvFile],
  ['sandbox', checkSandbox],
  ['checks', tryChecks],
  ['notify', checkNotifiers],
  ['independence', checkIndependence],
  ['harnesses', checkHarnesses],
  ['runners', checkRunners],
  ['sleep', checkSleep],
  ['launchd', checkLaunchd],
  ['ticks', checkTicks],
  ['needs you', checkOwnerTasks],
];

/** Runs every check, whatever the earlier ones found, and yields what each finds as it comes. */
export async function* examine(given: Omit<DoctorContext, 'view'>): AsyncGenerator<Finding> {
  const clean = (finding: Finding): Finding => ({
    ...finding,
    message: masked(finding.message, secretsOf(given.config)),
  });
  const context: DoctorContext = { ...given };
  let stage = 'forge';
  try {
    const workspace = await openWorkspace(given.root);
    context.checkout = workspace.checkout;
    stage = 'ledger';
    const ledger = await workspace.store.load();
    stage = 'remote';
    await workspace.repository.fetch(ledger).catch(async (error: unknown) => {
      throw (await faultAtForge(workspace)) ?? error;
    });
    stage = 'repository';
    context.view = await look(workspace, { reachable: true });
  } catch (error) {
    const inConfig = stage === 'forge' && error instanceof InputError && error.message.startsWith('.orchestrator');
    yield clean(fail(inConfig ? 'config' : stage, messageOf(error)));
  }
  for (const [name, check] of CHECKS) {
    try {
      if (!given.signal.aborted) yield* (await check(context)).map(clean);
    } catch (error) {
      if (!given.signal.aborted) yield clean(fail(name, messageOf(error)));
    }
  }
}

/** Git only says that it was refused. The forge says why, such as that the token has expired. */
async function faultAtForge({ forge, repository }: Workspace): Promise<ForgeError | undefined> {
  try {
    await forge.observe({ base: await repository.base(), tracked: [] });
  } catch (error) {
    if (error instanceof ForgeError && error.needsOwner) return error;
  }
  return undefined;
}
