import type { Config } from '../config/config.ts';
import { namesSecret } from '../config/harnesses.ts';

/** A shorter value is a placeholder, and masking it would garble ordinary words. */
const SHORTEST = 8;

/** The values to mask in logs: of the variables that the config names as secrets, and of all that look like one. */
export function secretsOf(config: Config): string[] {
  const named = secretNamesIn(config);
  const values = Object.entries(process.env).flatMap(([name, value = '']) =>
    namesSecret(name) || named.includes(name)
      ? value.split(/\r?\n/)
      : (/:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.[1] ?? []),
  );
  // Longest first, since one may contain another.
  return [...new Set(values.map((value) => value.trim()))]
    .filter((value) => value.length >= SHORTEST)
    .toSorted((a, b) => b.length - a.length);
}

export function masked(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}

/** The keys that name a secret's variable mean the same in every section. */
function secretNamesIn(section: unknown): string[] {
  if (typeof section !== 'object' || section === null) return [];
  return Object.entries(section).flatMap(([key, value]: [string, unknown]) =>
    typeof value === 'string' && /^(token_env|url_env|auth_env_var)$/.test(key) ? [value] : secretNamesIn(value),
  );
}
