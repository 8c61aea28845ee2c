import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { namesSecret } from '../config/agents/harnesses.ts';
import type { Config } from '../config/config.ts';
import { configuredPath } from '../os/paths.ts';

export interface Secret {
  /** Says which it is, for a person. */
  name: string;
  value: string;
}

/** A larger file, or a folder of more files, holds data or dependencies, and every job would pay for reading it. */
const [LARGEST_FILE, MOST_FILES] = [256 * 2 ** 10, 200];

/** `NAME=value`, `name: value` or `"name": "value"`, as in .env, .npmrc, YAML, TOML and JSON. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:(?=[\s"']))[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{["'](?:(?!,\s*").)*))/g;

/** The secrets in the files of `copy` and in `env_file`: values that are named as one, or that look random. */
export async function filedSecrets({ copy, env_file }: Config, root: string): Promise<Secret[]> {
  const secrets: Secret[] = [];
  for (const listed of new Set([...copy, ...(env_file === undefined ? [] : [env_file])]))
    for (const text of await textsAt(configuredPath(root, listed))) secrets.push(...secretsIn(text, listed));
  return secrets;
}

/** The secrets in a file of settings. */
export function secretsIn(text: string, file: string): Secret[] {
  const secrets: Secret[] = [];
  for (const [, name = '', double, single, bare] of text.matchAll(ASSIGNMENT)) {
    const whole = double ?? single ?? bare?.replace(/\s+#.*/, '').trim() ?? '';
    // A key in PEM form may stand on one line, with escapes for its line ends.
    const values = whole.split(/\\n/).filter((value) => !value.startsWith('-----') && isSecret(name, value));
    secrets.push(...values.map((value) => ({ name: `${name} of ${file}`, value })));
  }
  for (const [, value = ''] of text.matchAll(/:\/\/[^/:@\s]*:([^/@\s]+)@/g))
    secrets.push({ name: `a password of ${file}`, value });
  for (const [value] of text.matchAll(/^[\w+/-]+=*(?=\r?$)/gm))
    if (looksRandom(value) && !/[A-Z]_[A-Z].*=$/.test(value)) secrets.push({ name: `a line of ${file}`, value });
  return secrets;
}

function isSecret(name: string, value: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, '_');
  const isReference = /^\$[{(A-Z_]|^[.~]*\/[\w./-]*\.\w+$/.test(value);
  const named = namesSecret(words) || /(^|_)(PASS|PASSPHRASE|PWD|SALT|AUTH|DSN|WEBHOOK(_URL)?|KEY_BASE)$/i.test(words);
  // In DB_PASSWORD_PROD the word comes earlier. So it does in TOKEN_TTL and KEY_PREFIX, whose values are plainer.
  const namedEarlier =
    words.split('_').some(namesSecret) &&
    !/_(FILE|PATH|DIR|UR[IL]|ID|NAME|ALGORITHM)$/i.test(words) &&
    /[a-z]/i.test(value) &&
    /\d/.test(value) &&
    !/:\/\/|\s/.test(value);
  return !isReference && (named || namedEarlier || (looksRandom(value) && !/(^|_)(ID|SHA|HASH|COMMIT)$/i.test(words)));
}

/** Names of models, buckets and hosts mix letters and digits too, but in short words. */
function looksRandom(value: string): boolean {
  const isMixed = (run: string): boolean => (run.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 2;
  return /^[\w+/=.-]{20,}$/.test(value) && (value.match(/[a-z0-9+/]{16,}/gi) ?? []).some(isMixed);
}

/** What cannot be read here cannot be copied either. */
async function textsAt(path: string): Promise<string[]> {
  const texts: string[] = [];
  const paths = [path];
  for (const next of paths) {
    const found = await stat(next).catch(() => undefined);
    if (found?.isDirectory() && paths.length < MOST_FILES) {
      const names = await readdir(next).catch(() => []);
      paths.push(...names.slice(0, MOST_FILES).map((name) => join(next, name)));
    } else if (found?.isFile() && found.size <= LARGEST_FILE) {
      const bytes = await readFile(next).catch(() => Buffer.alloc(0));
      texts.push(bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'utf8'));
    }
  }
  return texts;
}
