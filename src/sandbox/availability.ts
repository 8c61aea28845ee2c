import { statSync } from 'node:fs';
import type { Config } from '../config/config.ts';
import { digest } from '../model/digest.ts';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { findProgram } from '../os/paths.ts';
import { ownIdentity } from '../os/process/identity.ts';
import { statePath } from '../os/state-folder.ts';
import { whyNoSandbox } from './bubblewrap.ts';

export interface Availability {
  /** Why this machine has no sandbox, if it has none. */
  whyNot: () => string | undefined;
  /** Notes that it has worked, so that it is not tried again before the machine restarts or bubblewrap changes. */
  remember: () => Promise<void>;
}

/** The note also keeps a passing failure from turning the sandbox off: jobs then stop, and say why. */
export async function sandboxAvailability(root: string): Promise<Availability> {
  const program = process.platform === 'linux' ? findProgram('bwrap') : undefined;
  if (program === undefined) return { whyNot: whyNoSandbox, remember: () => Promise.resolve() };
  const { host, boot } = ownIdentity();
  const setting = digest([program, statSync(program).mtimeMs, host, boot, process.getuid?.()]);
  const note = statePath(root, 'sandbox.json');
  const noted = (await readJsonIfWhole<string>(note).catch(() => undefined)) === setting;
  let tried: { why?: string } | undefined;
  return {
    whyNot: () => (noted ? undefined : (tried ??= { why: whyNoSandbox() }).why),
    async remember() {
      if (tried && tried.why === undefined) await writeAtomic(note, JSON.stringify(setting)).catch(() => undefined);
    },
  };
}

/** The config as it applies on this machine: without a sandbox that is not required and cannot work here. */
export function onThisMachine<Given extends Config>(config: Given, whyNot = whyNoSandbox): Given {
  const noSandbox = config.sandbox?.required === false ? whyNot() : undefined;
  return noSandbox === undefined ? config : { ...config, sandbox: undefined, noSandbox };
}
