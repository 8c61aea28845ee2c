import { join } from 'node:path';
import { CONFIG_PATH } from '../../config/location.ts';
import { type SandboxConfig, sandboxLine } from '../../config/sandbox.ts';
import { tempPath } from '../../git/scratch.ts';
import type { CheckResult } from '../../model/job.ts';
import { oneLine } from '../../model/text/text.ts';
import { findNeeds } from '../../sandbox/needs.ts';
import type { JobContext } from '../context.ts';
import { checkCommit } from './check-commit.ts';
import { withheldVariables } from './run-command.ts';

/** The settings under which a commit passes that fails under the config's. With none, it passes only outside. */
export interface Needed {
  sandbox: SandboxConfig | undefined;
}

/**
 * Whether it is the sandbox that a commit of the base fails by. The trials reach further than the config allows, so
 * this is never for a change. Only a base that has not passed here yet is tried outside, unless the sandbox is required.
 */
export async function sandboxNeeds(context: JobContext, sha: string, failed: CheckResult): Promise<Needed | undefined> {
  const { root, spec, folder, log, signal } = context;
  const { sandbox, env_file } = spec.config;
  if (!sandbox || signal.aborted) return undefined;
  async function trial(settings: SandboxConfig | undefined): Promise<string | undefined> {
    log.heading(`seeing whether the sandbox is the cause: ${settings ? 'with other settings' : 'outside it'}`);
    await context.endProcesses();
    // What a wider trial has installed must not help a narrower one.
    const config = { ...spec.config, sandbox: settings, checks_fresh: true };
    const { checks } = await checkCommit({ ...context, spec: { ...spec, config } }, { sha });
    signal.throwIfAborted();
    return checks.filter(({ pass }) => !pass).map(({ output = '' }) => output)[0];
  }

  const withheld = await withheldVariables(root, spec.config);
  const scratch = join(tempPath(spec.worktrees, folder.id), 'needs');
  const output = failed.output ?? '';
  const wider = await findNeeds({ root, config: { sandbox, env_file }, output, withheld, scratch }, trial);
  if (wider) return { sandbox: wider };
  if (sandbox.required || spec.baseHasPassed) return undefined;
  const onlyOutside = (await trial(undefined)) === undefined && (await trial(sandbox)) !== undefined;
  return onlyOutside ? { sandbox: undefined } : undefined;
}

export function describeNeeds({ command }: CheckResult, { sandbox }: Needed): string {
  return `${oneLine(command, 80)} fails only for the sandbox. It passes with this line in ${CONFIG_PATH}: ${sandboxLine(sandbox)}`;
}
