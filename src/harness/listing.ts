import type { HarnessConfig } from '../config/agents/harnesses.ts';
import { lineageOf } from '../config/agents/lineage.ts';
import { rolesOf } from '../config/agents/routes.ts';
import type { Config } from '../config/config.ts';
import { whyPassedOver } from '../config/passed-over.ts';
import { coolingDown } from '../engine/troubles.ts';
import { harnessSubject, type Role } from '../model/agent.ts';
import type { Ledger } from '../model/ledger.ts';
import { formatDuration } from '../model/time.ts';

export const SHORTEST_TOKEN = 16;

export interface HarnessView {
  alias: string;
  kind: HarnessConfig['kind'];
  model: string | null;
  lineage: string | null;
  roles: Role[];
  state: 'ready' | 'disabled' | 'cooldown' | 'no-key' | 'passed-over';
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
  const detail = whyPassedOver(alias, config);
  return detail === undefined ? { state: 'ready' } : { state: 'passed-over', detail };
}

function missingKey(harness: HarnessConfig): string | undefined {
  const variable = 'auth_env_var' in harness && harness.auth_env_var;
  return variable && !process.env[variable] ? `${variable} is not set` : undefined;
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
