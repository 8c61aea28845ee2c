import { stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import type { Config } from '../../config/config.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import { fetchedBaseTip } from '../../git/checkout.ts';
import { type Divergence, divergenceOf } from '../../git/merge/divergence.ts';
import type { Checkout } from '../../git/remote.ts';
import { digest } from '../../model/digest.ts';
import { InputError } from '../../model/errors.ts';
import { readJsonIfWhole, writeAtomic } from '../../os/files.ts';
import { isFile } from '../../os/paths.ts';
import { statePath } from '../../os/state-folder.ts';
import { configData, type ConfigOptions, parseConfig, readConfigText } from './config-file.ts';

export interface ConfigInForce {
  /** As of the base that was last fetched. */
  config: Config;
  /** The base has edits to the config that the checkout lacks. */
  behind: boolean;
  /** The config as of `tip`, if that is another. */
  at(tip: string, mayWrite: boolean): Promise<Config | undefined>;
}

/** How one state of the checkout's file stood to one tip. It spares an idle tick any git process. */
interface Compared {
  own: string;
  tip?: string;
  divergence?: Divergence;
}

/**
 * The checkout's config, with the edits that the base has gained since the checkout left it. So the owner's own edits
 * take effect, committed or not, while an older branch or a missed pull undoes nothing.
 */
export async function configInForce(checkout: Checkout, options: ConfigOptions): Promise<ConfigInForce> {
  const { root } = checkout;
  const text = await readConfigText(root);
  const [memo, own] = [
    statePath(root, 'config-cache.json'),
    digest([text, (await stat(join(root, CONFIG_PATH))).mtimeMs]),
  ];
  const compare = async (tip?: string): Promise<Compared> => ({
    own,
    tip,
    divergence: tip === undefined ? undefined : await divergenceOf(root, CONFIG_PATH, text, tip),
  });
  const read = ({ divergence }: Compared): Config =>
    selfProtected(combined(text, divergence, { ...options, root }), root);

  const saved = await readJsonIfWhole<Compared>(memo).catch(() => undefined);
  const opened = saved?.own === own ? saved : await compare(await fetchedBaseTip(checkout, baseNamedIn(text)));
  return {
    config: read(opened),
    behind: opened.divergence !== undefined,
    async at(tip, mayWrite) {
      const now = tip === opened.tip ? opened : await compare(tip);
      if (mayWrite && now !== saved) await writeAtomic(memo, JSON.stringify(now)).catch(() => undefined);
      return isDeepStrictEqual(now.divergence, opened.divergence) ? undefined : read(now);
    },
  };
}

/**
 * What merges is in force at once, so no change may edit the config unseen, whatever the owner's list leaves out. Nor a
 * file that a harness names by a relative path, since the change's own copy of it would be its reviewer.
 */
function selfProtected(config: Config, root: string): Config {
  const words = Object.values(config.harnesses)
    .flatMap((harness) => [
      'command' in harness ? (harness.command ?? []) : [],
      'wrapper' in harness ? (harness.wrapper ?? []) : [],
    ])
    .flatMap((command) => (typeof command === 'string' ? command.split(/[\s'";&|]+/) : command));
  const scripts = words
    .filter((word) => /^(?!\.\.)[\w.][\w./ -]*$/.test(word) && isFile(join(root, word)))
    .map((word) => posix.normalize(word));
  const own = config.protected.includes('.orchestrator/**') ? [] : [CONFIG_PATH];
  return { ...config, protected: [...new Set([...config.protected, ...own, ...scripts])] };
}

function combined(text: string, divergence: Divergence | undefined, options: ConfigOptions): Config {
  const own = divergence && configData(text);
  if (!divergence || own === undefined) return parseConfig(text, options);
  const ancestor = configData(divergence.ancestor);
  const edited = !isDeepStrictEqual(ancestor, own);
  try {
    const base = configData(divergence.base);
    return parseConfig(edited && base ? stringify(merged(ancestor, own, base)) : divergence.base, options);
  } catch (error) {
    // A fault of the owner's own edit is best told by its line in their file.
    if (edited) parseConfig(text, options);
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${error.message}\nThis is about the base's newer config. Pull it, mend it and push it.`);
  }
}

/** Key by key, what the owner has edited, and else the base's. */
function merged(ancestor: unknown, own: unknown, base: unknown): unknown {
  if (isDeepStrictEqual(own, ancestor)) return base;
  const [before, edited] = [isTable(ancestor) ? ancestor : {}, own ?? {}];
  if (!isTable(edited) || !isTable(base)) return own;
  const keys = new Set([...Object.keys(base), ...Object.keys(edited)]);
  const entries = [...keys].map((key) => [key, merged(before[key], edited[key], base[key])]);
  return own === undefined && entries.every(([, value]) => value === undefined)
    ? undefined
    : Object.fromEntries(entries);
}

function baseNamedIn(text: string): string | undefined {
  const data = configData(text);
  return isTable(data) && typeof data.base === 'string' ? data.base : undefined;
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
