import { resolve } from 'node:path';
import type { HardwareConfig } from '../../config/config.ts';
import type { Outcome } from '../../model/job.ts';
import { oneLine } from '../../model/text.ts';
import { takeLockFile } from '../../os/lock-file.ts';
import { lastLine } from '../agent/answer.ts';
import { atExactHead } from '../checkout/checkouts.ts';
import { prepareCheckout } from '../checkout/prepare.ts';
import { runCommand, underLock } from '../checkout/run-command.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';

const TEMPORARY_FAILURE = 75;

/** Runs the hardware gate on exactly `sha`, holding the machine's one hardware slot. */
export async function testOnHardware(context: JobContext, sha: string): Promise<Outcome> {
  const gate = context.spec.config.hardware;
  if (!gate) throw new Error('the config has no hardware gate');
  // A runner allocates its own hardware, and a node may have several devices.
  return underLock(context, context.spec.job.runner === undefined ? gate.lock : undefined, async (lock) => {
    const meta = { task: assignmentOf(context).task.id, sha };
    const release =
      gate.lock_file === undefined
        ? undefined
        : await takeLockFile(resolve(context.root, gate.lock_file), meta, context.signal);
    try {
      return await atExactHead(
        context,
        sha,
        (cwd) => measure(context, gate, cwd, { ...lock, ORCHESTRATOR_SHA: sha }),
        isPass,
      );
    } finally {
      if (await context.endProcesses()) await release?.();
    }
  });
}

function isPass(outcome: Outcome): boolean {
  return outcome.kind === 'measured' && outcome.pass;
}

async function measure(
  context: JobContext,
  gate: HardwareConfig,
  cwd: string,
  env: Record<string, string>,
): Promise<Outcome> {
  const [failed] = await prepareCheckout(context, cwd, { env });
  if (failed) throw failure(`the setup command ${failed.command} failed`);
  const { exitCode, output, stdout } = await runCommand(context, gate.command, { cwd, env });
  if (exitCode === TEMPORARY_FAILURE || gate.unavailable_exits.includes(exitCode)) {
    const detail = oneLine(`exit ${exitCode}: ${lastLine(output)}`);
    return { kind: 'unavailable', unavailable: { subject: 'hardware', cause: 'unknown', detail }, edited: false };
  }
  const numbers = oneLine(lastLine(stdout) || lastLine(output));
  return { kind: 'measured', pass: exitCode === 0, numbers, artifacts: context.folder.artifacts };
}
