import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { type Document, isAlias, isCollection, isMap, isScalar, parseDocument } from 'yaml';
import { aliasFault, type Critic, HARNESS_KEYS, harnessSchema } from '../../config/agents/harnesses.ts';
import type { Config } from '../../config/config.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import { type Role, ROUTE_NAMES, type RouteName } from '../../model/agent.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { didYouMean } from '../../model/text/suggest.ts';
import { MINUTE } from '../../model/time.ts';
import { decodeText } from '../../os/decode.ts';
import { unlessMissing, writeAtomic } from '../../os/files.ts';
import { waitForLock } from '../../os/locks/lock.ts';
import { makeIgnoredFolder, statePath } from '../../os/state-folder.ts';
import { parseConfig } from './config-file.ts';
import { removeKey, replacing } from './yaml-comments.ts';
import { withEditsOf } from './yaml-splice.ts';

/** Keys as they are written in the config. In `set`, null removes one. */
export type HarnessKeys = Record<string, unknown>;

export type HarnessEdit =
  | { verb: 'add' | 'set'; alias: string; keys: HarnessKeys }
  /** Also takes it out of every role and tier. */
  | { verb: 'remove'; alias: string }
  /** Replaces a role's harnesses. None unmaps the role. A critic that stays keeps its focus. */
  | { verb: 'route'; role: RouteName; route: string[] }
  | { verb: 'independence'; of: Config['review']['independence'] }
  /** Makes it a role's first choice, and the others its fallbacks. */
  | { verb: 'prefer'; role: Role; alias: string };

/**
 * Makes all of the edits or none, and keeps the config's comments. Edits that would break a sound config throw an
 * InputError. One that was broken already can be mended a step at a time: `problem` is what is still wrong with it.
 */
export async function editHarnesses(root: string, edits: HarnessEdit[]): Promise<{ problem?: string }> {
  // The real path, so that a config which is a link stays one.
  const path = await unlessMissing(realpath(join(root, CONFIG_PATH)));
  if (!path) throw new InputError(`${CONFIG_PATH} does not exist in ${root}.\nWrite one with: orchestrator init`);
  await makeIgnoredFolder(statePath(root));
  const release = await waitForLock(statePath(root, 'config-lock'), { purpose: 'edit' }, AbortSignal.timeout(MINUTE));
  if (!release) throw new Error(`Another process is editing ${CONFIG_PATH}. Try again.`);
  try {
    const before = decodeText(await readFile(path), CONFIG_PATH);
    const earlier = problemIn(before, root);
    const { errors, contents } = parseDocument(before);
    if (errors.length > 0 || !isMap(contents)) {
      throw new InputError(
        earlier ?? `${CONFIG_PATH} is not plain YAML, so it cannot be edited.\nIndent it with spaces.`,
      );
    }
    const after = editYaml(before, (document) => edits.forEach((edit) => apply(edit, document)));
    const problem = problemIn(after, root);
    if (problem !== undefined && (earlier === undefined || !edits.every((edit) => isWellFormed(edit, after)))) {
      // The line is one of a text that was never saved.
      throw new InputError(`${problem.replace(/^\S+:\d+: /, '')}\nNothing was changed.`);
    }
    await writeAtomic(path, after);
    return { problem };
  } finally {
    await release();
  }
}

export function noSuchHarness(alias: string, known: string[]): InputError {
  const remedy = didYouMean(alias, known) || ' See them with: orchestrator harness list';
  return new InputError(`There is no harness named "${alias}".${remedy}`);
}

function apply(edit: HarnessEdit, document: Document): void {
  if (edit.verb === 'independence') return put(document, ['review', 'independence'], edit.of);
  if (edit.verb === 'route') {
    const left = routeAt(document, 'roles', edit.role);
    const route = edit.route.map((name) => {
      const index = left.findIndex((entry) => names(entry, name));
      return index < 0 ? name : left.splice(index, 1)[0];
    });
    return put(document, ['roles', edit.role], routeValue(route));
  }
  const { alias } = edit;
  const known = Object.keys(sectionOf(document, 'harnesses'));
  if (edit.verb === 'add') {
    const misnamed = aliasFault(alias);
    if (misnamed !== undefined) throw new InputError(misnamed);
    if (!known.includes(alias)) return put(document, ['harnesses', alias], edit.keys);
    throw new InputError(
      `There is already a harness named "${alias}". Change it with: orchestrator harness set ${alias}`,
    );
  }
  if (!known.includes(alias)) throw noSuchHarness(alias, known);

  if (edit.verb === 'set') {
    for (const [key, value] of Object.entries(edit.keys)) {
      const path = ['harnesses', alias, key];
      if (!HARNESS_KEYS.includes(key) && !document.hasIn(path)) {
        throw new InputError(`A harness has no key "${key}".${didYouMean(key, HARNESS_KEYS)}`);
      }
      put(document, path, value);
    }
  } else if (edit.verb === 'prefer') {
    const route = routeAt(document, 'roles', edit.role);
    const first = route.find((entry) => names(entry, alias)) ?? alias;
    put(document, ['roles', edit.role], routeValue([first, ...route.filter((entry) => entry !== first)]));
  } else {
    put(document, ['harnesses', alias], null);
    for (const role of ROUTE_NAMES) unroute(document, 'roles', role, alias);
    for (const tier of Object.keys(sectionOf(document, 'tiers'))) unroute(document, 'tiers', tier, alias);
  }
}

function unroute(document: Document, section: string, key: string, alias: string): void {
  const route = routeAt(document, section, key);
  const rest = route.filter((entry) => !names(entry, alias));
  if (rest.length < route.length) put(document, [section, key], routeValue(rest));
}

/** Sets a value, or with null removes it. */
function put(document: Document, path: string[], value: unknown): void {
  if (value === undefined) return;
  for (let depth = 1; depth < path.length; depth++) {
    const parent = document.getIn(path.slice(0, depth), true);
    if (isAlias(parent)) throw new InputError(`${path.slice(0, depth).join('.')} is a YAML alias. Edit it by hand.`);
    if (parent === undefined && valueAt(document, path.slice(0, depth)) !== undefined)
      throw new InputError(`${path.slice(0, depth).join('.')} comes from a YAML merge key (<<). Edit it by hand.`);
    if (!isMap(parent) && value === null) return;
    if (!isMap(parent)) document.setIn(path.slice(0, depth), replacing(parent, document.createNode({})));
    // An empty `{}` would keep all that is added to it on one line.
    else if (parent.items.length === 0) parent.flow = false;
  }
  const old = document.getIn(path, true);
  if ((isScalar(old) || isCollection(old)) && old.anchor !== undefined) {
    throw new InputError(`${path.join('.')} is a YAML anchor that other keys may use. Edit it by hand.`);
  }
  if (value !== null) return document.setIn(path, replacing(old, document.createNode(value, { flow: true })));
  removeKey(document, path);
  // A merge key (<<) would go on giving it a value. A null overrules that, and is read as no key.
  if (valueAt(document, path) !== undefined) document.setIn(path, null);
}

function valueAt(document: Document, path: string[]): unknown {
  return path.reduce<unknown>((at, key) => new Map(Object.entries(at ?? {})).get(key), document.toJS());
}

function sectionOf(document: Document, name: string): Record<string, unknown> {
  const section = (document.toJS() as Record<string, unknown>)[name];
  return typeof section === 'object' && section !== null ? { ...section } : {};
}

function routeAt(document: Document, section: string, key: string): unknown[] {
  return [sectionOf(document, section)[key] ?? []].flat();
}

function routeValue(route: unknown[]): unknown {
  return route.length > 1 ? route : (route[0] ?? null);
}

function names(entry: unknown, alias: string): boolean {
  return entry === alias || (entry as Partial<Critic> | null)?.harness === alias;
}

/** A misshapen harness is never saved, since what is wrong with it may be a pasted secret. */
function isWellFormed(edit: HarnessEdit, text: string): boolean {
  if (edit.verb !== 'add' && edit.verb !== 'set') return true;
  return harnessSchema.safeParse(sectionOf(parseDocument(text, { merge: true }), 'harnesses')[edit.alias]).success;
}

function problemIn(text: string, root: string): string | undefined {
  try {
    parseConfig(text, { root });
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The text after an edit to its document. Comments stay, and so do the spacing and the ends of untouched lines. */
function editYaml(text: string, edit: (document: Document) => void): string {
  const plain = text.replaceAll('\r\n', '\n');
  const document = parseDocument(plain, { merge: true });
  edit(document);
  const printed = document.toString({
    lineWidth: 0,
    indent: /^( +)\w/m.exec(text)?.[1]?.length ?? 2,
    indentSeq: !/^- /m.test(text),
  });
  return withEditsOf(plain, printed).replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n');
}
