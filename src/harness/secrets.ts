import type { Config } from '../config/config.ts';
import { namesSecret } from '../config/agents/harnesses.ts';
import { tryGit } from '../git/git.ts';
import { filedSecrets, type Secret } from './filed-secrets.ts';

/** A shorter value is a placeholder, and masking it would garble ordinary words. */
const SHORTEST = 8;
const SHORTEST_PIECE = 5;
/** A longer value is no word, wherever it stands. */
const LONGEST_WORD = 19;

/** What examples and local servers use in place of a secret, and the lines that all keys in PEM form share. */
const PLACEHOLDER =
  /^(password|postgres|change[-_]?(me|this)|replace[-_]?me|placeholder|disabled|required|undefined|localhost|development|x+|your[-_][a-z_-]+|<.*>|-----.*-----)$/i;

/** The keys of stored data that hold prose. All others may decide something: paths, ids, commits, names of models. */
const PROSE = /^(summary|reason|detail|output|numbers|command|contamination|findings)$/;

/** The values to mask in logs: of the variables that the config names as secrets, and of all that look like one. */
export function secretsOf(config: Config): string[] {
  return valuesOf(inEveryForm(secretVariables(config)));
}

/** Those, and the secrets in the files of `copy` and in `env_file`. */
export async function knownSecrets(config: Config, root: string): Promise<Secret[]> {
  const filed = (await filedSecrets(config, root)).filter(({ value }) => !PLACEHOLDER.test(value));
  return inEveryForm([...filed, ...secretVariables(config)]);
}

/** The known secrets that a change must not contain. */
export async function secretsToScreen(config: Config, root: string): Promise<Secret[]> {
  return (await knownSecrets(config, root)).filter(
    ({ value }) => !isConfigWord(value, config) && !PLACEHOLDER.test(value),
  );
}

/** Longest first, since one may contain another. */
export function valuesOf(secrets: Secret[]): string[] {
  return [...new Set(secrets.map(({ value }) => value))].toSorted((a, b) => b.length - a.length);
}

function secretVariables(config: Config): Secret[] {
  const named = secretNamesIn(config);
  return Object.entries(process.env).flatMap(([name, whole = '']) => {
    const isSecret = namesSecret(name) || name.includes('BEARER_TOKEN') || named.includes(name);
    const values = isSecret ? whole.split(/\r?\n/) : [/:\/\/[^/:@]*:([^/@]+)@/.exec(whole)?.[1] ?? ''];
    return values.map((value) => ({ name, value }));
  });
}

function inEveryForm(secrets: Secret[]): Secret[] {
  return secrets.flatMap(({ name, value: padded }) => {
    const value = padded.trim();
    const forms = value.length < SHORTEST ? [] : new Set([value, ...urlForms(value)]);
    return [...forms].map((form) => ({ name: `the value of ${name}`, value: form }));
  });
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
  const secrets = valuesOf(await knownSecrets(config, root)).filter((value) => !isConfigWord(value, config));
  return withoutRepositoryWords(secrets, root);
}

async function withoutRepositoryWords(values: string[], root: string): Promise<string[]> {
  const words = await Promise.all(values.map((value) => isRepositoryWord(value, root)));
  return values.filter((_, index) => !words[index]);
}

/** Also masks the piece of a secret that is left where a text has been shortened, before or after the `…`. */
export function masked(text: string, secrets: string[]): string {
  const whole = secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  // The second form is the first in UTF-8, read a byte at a time.
  const pieces = whole.split(/(…|\u00E2\u0080\u00A6)/);
  const cut = (piece: string, index: number): string => {
    let rest = piece;
    for (const secret of secrets) {
      for (let length = Math.min(secret.length, rest.length); length >= SHORTEST_PIECE; length--) {
        if (index < pieces.length - 1 && rest.endsWith(secret.slice(0, length))) rest = `${rest.slice(0, -length)}***`;
        if (index > 0 && rest.startsWith(secret.slice(-length))) rest = `***${rest.slice(length)}`;
      }
    }
    return rest;
  };
  return pieces.length === 1 ? whole : pieces.map(cut).join('');
}

/** Text that is to leave the machine, without known secrets and providers' tokens. */
export async function screenedText(text: string, config: Config, root: string): Promise<string> {
  const found = valuesOf(await secretsToScreen(config, root)).filter((value) => text.includes(value));
  const tokens = await (await import('./token-shapes.ts')).tokensIn(text);
  return masked(text, [...valuesOf(tokens), ...(await withoutRepositoryWords(found, root))]);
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
