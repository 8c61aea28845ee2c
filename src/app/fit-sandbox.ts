import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { configSchema } from '../config/config.ts';
import { CONFIG_PATH } from '../config/location.ts';
import { sandboxLine } from '../config/sandbox.ts';
import { fetchedBaseTip, worktreesFolder } from '../git/checkout.ts';
import { messageOf } from '../model/errors.ts';
import { writeAtomic } from '../os/files.ts';
import type { Initialised } from '../setup/init.ts';
import { describeNeeds } from '../worker/checkout/sandbox-needs.ts';
import { type Rehearsal, rehearse } from './try-checks.ts';

export interface Fitted {
  /** How the checks went. */
  found?: string;
  /** What is left for the user. */
  missing?: string;
}

/** Tries a new config's commands in the sandbox, and writes what they need into it. It never turns the sandbox off. */
export async function fitSandbox(
  { checkout, base, written }: Initialised,
  told: Pick<Rehearsal, 'signal' | 'announce'>,
): Promise<Fitted> {
  const { root } = checkout;
  // The file may still have gaps, such as the agents, so only what the trial needs is read.
  const config = configSchema.parse({ ...written, harnesses: { none: { kind: 'command', command: 'false' } } });
  const tip = await fetchedBaseTip(checkout, base);
  if (tip === undefined || config.setup.length + config.checks.length === 0) return {};
  const git = { base, tip, worktrees: worktreesFolder(root) };
  try {
    const { failed, needed, log } = await rehearse({ root, config, git, slot: 1, baseHasPassed: false, ...told });
    if (!failed) return { found: 'the checks pass in it' };
    if (!needed) return { missing: `checks: ${failed.command} fails on ${base}. Its output is in ${log}` };
    if (!needed.sandbox) return { missing: `sandbox: ${describeNeeds(failed, needed)}` };
    const [path, line] = [join(root, CONFIG_PATH), sandboxLine(needed.sandbox)];
    await writeAtomic(
      path,
      (await readFile(path, 'utf8')).replace(/^sandbox: .*/m, () => line),
    );
    return { found: `the checks need more, so agents and checks are given: ${line}` };
  } catch (error) {
    return told.signal.aborted ? {} : { missing: `checks: they could not be tried: ${messageOf(error)}` };
  }
}
