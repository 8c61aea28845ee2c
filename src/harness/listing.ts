import type { Config } from '../config/config.ts';
import type { HarnessConfig } from '../config/harnesses.ts';
import { lineageOf } from '../config/lineage.ts';
import { rolesOf } from '../config/routes.ts';
import { coolingDown } from '../engine/agents/cooldowns.ts';
import { harnessSubject, type Role } from '../model/agent.ts';
import type { Allowance } from '../model/allowance.ts';
import { formatDuration } from '../model/time.ts';

export interface HarnessView {
  alias: string;
  kind: HarnessConfig['kind'];
  model: string | null;
  lineage: string | null;
  roles: Role[];
  state: 'ready' | 'disabled' | 'cooldown' | 'no-key';
  detail?: string;
}

/** The harnesses as they may be shown to anyone: no variable's value is in it. */
export function listHarnesses(config: Config, allowance: Allowance, now: number): HarnessView[] {
  return Object.entries(config.harnesses).map(([alias, harness]) => ({
    alias,
    kind: harness.kind,
    model: harness.model ?? null,
    lineage: lineageOf(harness) ?? null,
    roles: rolesOf(alias, config),
    ...stateOf(alias, harness, allowance, now),
  }));
}

function stateOf(
  alias: string,
  harness: HarnessConfig,
  allowance: Allowance,
  now: number,
): Pick<HarnessView, 'state' | 'detail'> {
  if (harness.enabled === false) return { state: 'disabled' };
  const cooldown = coolingDown(allowance, harnessSubject(alias), now);
  if (cooldown)
    return { state: 'cooldown', detail: `${formatDuration(cooldown.until - now)} left: ${cooldown.detail}` };
  const variable = harness.kind === 'external' ? harness.token_env : 'auth_env_var' in harness && harness.auth_env_var;
  return variable && !process.env[variable]
    ? { state: 'no-key', detail: `${variable} is not set` }
    : { state: 'ready' };
}
