import type { Config } from '../config/config.ts';
import { namesSecret } from '../config/agents/harnesses.ts';
import { tryGit } from '../git/git.ts';

/** A shorter value is a placeholder, and masking it would garble ordinary words. */
const SHORTEST = 8;
/** A longer value is no word, wherever it stands. */
const LONGEST_WORD = 19;

/** The keys of stored data that hold prose. All others may decide something: paths, ids, commits, names of models. */
const PROSE = /^(summary|reason|detail|output|numbers|command|contamination|findings)$/;

/** The values to mask in logs: of the variables that the config names as secrets, and of all that look like one. */
export function secretsOf(config: Config): string[] {
  const named = secretNamesIn(config);
  const values = Object.entries(process.env).flatMap(([name, value = '']) =>
    namesSecret(name) || name.includes('BEARER_TOKEN') || named.includes(name)
      ? value.split(/\r?\n/)
      : (/:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.[1] ?? []),
  );
  const forms = values
    .map((value) => value.trim())
    .filter((value) => value.length >= SHORTEST)
    .flatMap((value) => [value, ...urlForms(value)]);
  // Longest first, since one may contain another.
  return [...new Set(forms)].toSorted((a, b) => b.length - a.length);
}

/** Encoders differ: Python's leaves `/` alone, a form's has `+` for a space, and .NET's writes small letters. */
function urlForms(value: string): string[] {
  const plain = encodeURIComponent(value);
  const forms = [plain, plain.replaceAll('%2F', '/'), new URLSearchParams({ '': value }).toString().slice(1)];
  return [...forms, ...forms.map((form) => form.replace(/%../g, (code) => code.toLowerCase()))];
}

/**
 * Whether the value is also a word of the repository, as `postgres` may be a password and a folder. Whoever reads the
 * repository knows it, and a model or a form that was given `***` in its place would write that back.
 */
export async function isRepositoryWord(value: string, root: string): Promise<boolean> {
  if (value.length > LONGEST_WORD) return false;
  if ((await tryGit(root, ['ls-tree', '-r', '--name-only', 'HEAD'])).stdout.includes(value)) return true;
  return (await tryGit(root, ['grep', '--quiet', '--fixed-strings', '-f', '-', 'HEAD'], { input: value })).code === 0;
}

/** Likewise for the config, where a local server's placeholder for a key, such as `lm-studio`, may name its harness. */
export function isConfigWord(value: string, config: Config): boolean {
  return value.length <= LONGEST_WORD && JSON.stringify(config).includes(value);
}

/** The secrets that are kept from a model. */
export async function secretsForModels(config: Config, root: string): Promise<string[]> {
  const secrets = secretsOf(config).filter((value) => !isConfigWord(value, config));
  const words = await Promise.all(secrets.map((value) => isRepositoryWord(value, root)));
  return secrets.filter((_, index) => !words[index]);
}

export function masked(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}

/** A copy of data that is to be stored, with secrets masked in its prose alone. */
export function withProseMasked<Data extends object>(data: Data, secrets: string[]): Data {
  return JSON.parse(JSON.stringify(data), (key, value: unknown) =>
    typeof value === 'string' && PROSE.test(key) ? masked(value, secrets) : value,
  ) as Data;
}

/** The keys that name a secret's variable mean the same in every section. */
function secretNamesIn(section: unknown): string[] {
  if (typeof section !== 'object' || section === null) return [];
  return Object.entries(section).flatMap(([key, value]: [string, unknown]) =>
    typeof value === 'string' && /^(token_env|url_env|auth_env_var)$/.test(key) ? [value] : secretNamesIn(value),
  );
}
