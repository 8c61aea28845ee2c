import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type HarnessConfig, namesSecret, type RunnableHarness } from '../config/agents/harnesses.ts';
import { lineageOf } from '../config/agents/lineage.ts';
import { rolesOf } from '../config/agents/routes.ts';
import type { Config } from '../config/config.ts';
import { whyPassedOver } from '../config/passed-over.ts';
import { coolingDown } from '../engine/troubles.ts';
import { harnessSubject, type Role } from '../model/agent.ts';
import type { Ledger } from '../model/ledger.ts';
import { formatDuration } from '../model/time.ts';
import { findProgram } from '../os/paths.ts';

export const SHORTEST_TOKEN = 16;

export interface HarnessView {
  alias: string;
  kind: HarnessConfig['kind'];
  model: string | null;
  lineage: string | null;
  roles: Role[];
  state: 'ready' | 'disabled' | 'cooldown' | 'no-key' | 'no-program' | 'passed-over';
  detail?: string;
}

/** The harnesses as they may be shown to anyone: no variable's value is in it. */
export function listHarnesses(config: Config, ledger: Ledger, now: number): HarnessView[] {
  return Object.entries(config.harnesses).map(([alias, harness]) => ({
    alias,
    kind: harness.kind,
    model: harness.model ?? null,
    lineage: lineageOf(harness) ?? null,
    roles: rolesOf(alias, config),
    ...stateOf(alias, harness, config, ledger, now),
  }));
}

function stateOf(
  alias: string,
  harness: HarnessConfig,
  config: Config,
  ledger: Ledger,
  now: number,
): Pick<HarnessView, 'state' | 'detail'> {
  if (harness.enabled === false) return { state: 'disabled' };
  const cooldown = coolingDown(ledger, harnessSubject(alias), now);
  if (cooldown)
    return { state: 'cooldown', detail: `${formatDuration(cooldown.until - now)} left: ${cooldown.detail}` };
  const keyFault = harness.kind === 'external' ? tokenFault(alias, harness.token_env, config) : missingKey(harness);
  if (keyFault !== undefined) return { state: 'no-key', detail: keyFault };
  const program = harness.kind === 'external' ? undefined : missingProgram(harness);
  if (program !== undefined) return { state: 'no-program', detail: `${program} is not installed, or not on PATH` };
  const detail = whyPassedOver(alias, config);
  return detail === undefined ? { state: 'ready' } : { state: 'passed-over', detail };
}

function missingKey(harness: RunnableHarness): string | undefined {
  const passedOn = (harness.env ?? []).filter((entry) => !entry.includes('=') && namesSecret(entry));
  const needed = 'auth_env_var' in harness && harness.auth_env_var ? [harness.auth_env_var, ...passedOn] : passedOn;
  const variable = needed.find((name) => !process.env[name]);
  return variable && `${variable} is not set`;
}

/** The program that the harness starts, if it is sure to be missing. Of a script for the shell, or of another machine, nothing is known. */
function missingProgram(harness: RunnableHarness): string | undefined {
  if ('endpoint_url' in harness || harness.runner || harness.env?.some((entry) => /^PATH=/i.test(entry)))
    return undefined;
  const command = harness.wrapper ?? harness.command ?? [harness.kind];
  const program =
    typeof command === 'string'
      ? /^(?!(?:exec|eval|command|source|echo|exit|type) )([\w/-][\w./-]*)(?: [^;&|\n]*)?$/.exec(command.trim())?.[1]
      : command[0];
  if (program === undefined) return undefined;
  // A relative path is one in the task's folder.
  const found = isAbsolute(program)
    ? existsSync(program)
    : /[\\/.]/.test(program) || findProgram(program) !== undefined;
  return found ? undefined : program;
}

/** Why the server would turn an external harness away. */
function tokenFault(alias: string, variable: string, { harnesses }: Config): string | undefined {
  const token = process.env[variable]?.trim();
  if (!token) return `${variable} is not set`;
  if (token.length < SHORTEST_TOKEN) return `${variable} has fewer than ${SHORTEST_TOKEN} characters`;
  const [twin] =
    Object.entries(harnesses).find(
      ([name, other]) => name !== alias && other.kind === 'external' && process.env[other.token_env]?.trim() === token,
    ) ?? [];
  return twin && `${twin} has the same token`;
}
