import { posix } from 'node:path';
import { InputError } from '../../model/errors.ts';
import type { Files } from '../../model/task.ts';
import { someOf } from '../../model/text/text.ts';
import { checkTaskCount } from '../limits.ts';
import { groundRulesOf } from '../markdown/ground-rules.ts';
import { outlineOf, type Outline } from '../markdown/syntax/outline.ts';
import { append, keyOf } from '../names.ts';
import { orDraftFrom } from '../offer-draft.ts';
import { parsedTask, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { isMarkdown, pathsUnder, textOf } from '../paths.ts';
import { specOf } from './package-spec.ts';
import { listingsOf, numberedSection, promptsOf } from './report-sections.ts';

const SPEC_ID = /^([a-z]+-?)\d+[a-z]?(?![a-z\d])/i;

/** A report's section 2 gives the order, each package's spec decides whether it can run, and section 3 has prompts. */
export function readReport(outline: Outline, folders: readonly string[], files: Files): Sheet {
  const { file } = outline;
  const section = numberedSection(outline, 2);
  if (!section)
    throw new InputError(
      `${file}:1: a report needs a section "2." that lists its packages. Add it, change format, ${orDraftFrom(file)}`,
    );
  const paths = folders.map((folder) => pathsUnder(files, folder).filter(isSpec)).find((found) => found.length > 0);
  if (!paths) {
    const where = folders.length > 0 ? ` in ${folders.join(' or ')}` : '';
    throw new InputError(`${file}:1: no package specs were found${where}. Set specs to the folder that holds them.`);
  }
  checkTaskCount(paths.length, file);
  const specs = new Map<string, string[]>();
  for (const path of paths) append(specs, keyOf(idIn(posix.basename(path))), path);
  const prefixes = new Set(paths.map((path) => SPEC_ID.exec(posix.basename(path))?.[1]?.toLowerCase()));
  const mentions = (text: string): string[] =>
    [...text.matchAll(/(?<![a-z\d])([a-z]{1,20}-?)\d+[a-z]?(?![a-z\d])(?:-[a-z\d]+){0,12}/gi)].flatMap(
      ([whole, prefix]) => (prefixes.has(prefix?.toLowerCase()) ? whole : []),
    );

  const parsedTasks = new Map<string, ParsedTask>();
  function parsedFor(mention: string): ParsedTask | undefined {
    const all = specs.get(keyOf(idIn(mention))) ?? [];
    const final = all.length > 1 ? all.filter((path) => !/-draft\.\w+$/i.test(path)) : all;
    const named = final.filter((path) => keyOf(posix.basename(path)).startsWith(keyOf(mention)));
    const candidates = named.length === 1 ? named : final;
    const [path] = candidates;
    if (path === undefined) return undefined;
    const id = final.length > 1 && candidates.length === 1 ? posix.parse(path).name : idIn(posix.basename(path));
    const parsed = parsedTasks.get(id) ?? specOf(outlineOf(path, textOf(files, path)), id, mentions);
    if (candidates.length > 1) {
      const names = someOf(candidates.map((candidate) => posix.parse(candidate).name));
      Object.assign(parsed, {
        status: 'open',
        skipReason: undefined,
        problem: `${id} is the id of several specs: ${names}. Name one in full.`,
      });
    }
    parsedTasks.set(id, parsed);
    return parsed;
  }

  const listed = new Set<ParsedTask>();
  for (const { mention, line, held } of listingsOf(outline, section, mentions)) {
    const id = idIn(mention);
    const parsed = parsedFor(mention) ?? parsedTasks.get(id) ?? (held ? undefined : withoutSpec(id, file, line));
    if (!parsed || listed.has(parsed)) continue;
    parsedTasks.set(parsed.id, parsed);
    listed.add(parsed);
    if (held) skip(parsed, held);
  }
  // The map grows as it is walked, so prerequisites of prerequisites are read too.
  for (const parsed of parsedTasks.values()) {
    parsed.needs = parsed.needs.map((need) => parsedFor(need)?.id ?? idIn(need)).filter((id) => id !== parsed.id);
    if (!listed.has(parsed)) skip(parsed, 'it is a prerequisite that section 2 does not list');
  }
  const prompts = promptsOf(outline, mentions);
  const known = new Map([...parsedTasks.values()].map((parsed) => [keyOf(parsed.id), parsed]));
  for (const [mention, { text }] of prompts) {
    const parsed = known.get(keyOf(mention)) ?? known.get(keyOf(idIn(mention)));
    if (parsed && parsed.prompt === undefined)
      Object.assign(parsed, { prompt: text, wording: [...parsed.wording, text] });
  }
  return {
    file,
    parsedTasks: [...parsedTasks.values()],
    groundRules: groundRulesOf(outline, [...prompts.values()]),
    problems: outline.problems,
  };
}

function isSpec(path: string): boolean {
  return isMarkdown(path) && SPEC_ID.test(posix.basename(path));
}

function idIn(name: string): string {
  return SPEC_ID.exec(name)?.[0] ?? name;
}

function withoutSpec(id: string, file: string, line: number): ParsedTask {
  return parsedTask({ id, title: id, file, line, text: id, status: 'skipped', skipReason: 'it has no spec' });
}

function skip(parsed: ParsedTask, skipReason: string): void {
  if (parsed.status === 'open') Object.assign(parsed, { status: 'skipped', skipReason });
}
