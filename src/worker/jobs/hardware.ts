import { resolve } from 'node:path';
import type { HardwareConfig } from '../../config/config.ts';
import type { GateWork, Outcome } from '../../model/job.ts';
import { oneLine } from '../../model/text/text.ts';
import { takeLockFile } from '../../os/locks/lock-file.ts';
import { lastLine } from '../agent/answer.ts';
import { buildIn } from '../checkout/check-commit.ts';
import { withCleanRoom } from '../checkout/clean-room.ts';
import { leadToRoom } from '../checkout/own-code.ts';
import { runCommand, underLock } from '../checkout/run-command.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';

const TEMPORARY_FAILURE = 75;

/** Runs the hardware gate on exactly `sha`, beside what the checks built for it. */
export async function testOnHardware(context: JobContext, { sha, batch }: GateWork): Promise<Outcome> {
  const gate = context.spec.config.hardware;
  if (!gate) throw new Error('the config has no hardware gate');
  // A command that picks its measurements by task must know all that its PASS will speak for.
  const env = { ORCHESTRATOR_SHA: sha, ORCHESTRATOR_BATCH: (batch ?? [assignmentOf(context).task.id]).join('\n') };
  return withCleanRoom(context, sha, async (room) => {
    const failed = (await buildIn(context, room, sha)).checks.find(({ pass }) => !pass);
    if (failed) throw failure(`${failed.command} failed while the commit was being built again for the hardware`);
    const paths = await leadToRoom(context.root, room.path);
    return inSlot(context, gate, sha, (lock) => measure(context, gate, room.path, { ...lock, ...paths, ...env }));
  });
}

/** Holds the machine's one hardware slot. */
async function inSlot(
  context: JobContext,
  gate: HardwareConfig,
  sha: string,
  action: (env: Record<string, string>) => Promise<Outcome>,
): Promise<Outcome> {
  // A runner allocates its own hardware, and a node may have several devices.
  return underLock(context, context.spec.job.runner === undefined ? gate.lock : undefined, async (lock) => {
    const meta = { task: assignmentOf(context).task.id, sha };
    const release =
      gate.lock_file === undefined
        ? undefined
        : await takeLockFile(resolve(context.root, gate.lock_file), meta, context.signal);
    try {
      return await action(lock);
    } finally {
      if (await context.endProcesses()) await release?.();
    }
  });
}

async function measure(
  context: JobContext,
  gate: HardwareConfig,
  cwd: string,
  env: Record<string, string>,
): Promise<Outcome> {
  // It needs the devices, and often the owner's ssh keys to reach them.
  const { exitCode, output, stdout } = await runCommand(context, gate.command, { cwd, env, unconfined: true });
  if (exitCode === TEMPORARY_FAILURE || gate.unavailable_exits.includes(exitCode)) {
    const detail = oneLine(`exit ${exitCode}: ${lastLine(output)}`);
    return { kind: 'unavailable', unavailable: { subject: 'hardware', cause: 'unknown', detail }, edited: false };
  }
  const numbers = oneLine(lastLine(stdout) || lastLine(output));
  return { kind: 'measured', pass: exitCode === 0, numbers, artifacts: context.folder.artifacts };
}
