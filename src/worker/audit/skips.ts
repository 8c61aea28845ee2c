import type { FileKind } from './layouts.ts';
import type { Hunk } from './softening.ts';
import { caseName, codeIn, hasSkipMarker, isConditional } from './test-lines.ts';

/** A skip or only marker that a patch adds. */
export interface Skip {
  /** Its line, without the spaces. */
  text: string;
  /** The names of the tests that it is on, if the same hunk adds them all. Absent where it reaches any other. */
  on?: string[];
  conditional: boolean;
  /** An only marker, which takes other tests away wherever it stands. */
  exclusive: boolean;
  /** It is in a test file, or among the tests inside a source file. */
  inTests: boolean;
  /** The function or alias that the same hunk declares around it. */
  helper?: string;
}

/** What a patch does to the markers and the cases of one file. */
export interface Skipping {
  path: string;
  added: boolean;
  /** The markers that it adds, and the lines of those that it takes out. */
  skips: Skip[];
  skipsRemoved: string[];
  /** The names of the cases that it takes out and that it adds. */
  lostCases: string[];
  gainedCases: string[];
  /** The hunks of its tests' code. Absent if they were too long to keep. */
  testHunks?: Hunk[];
}

interface Placed {
  file: Skipping;
  skip: Skip;
}

const ANNOTATION = /^\s*(@|#?\[)/;
const ON_A_SUITE = /\b(describe|suite|context)\.|\bx(describe|context)\b/;
const EXCLUSIVE = /\bonly\b|\bf(it|describe)\b/;

// A skip marker may stand in a function or an alias, and so reach the tests that use it.
const FUNCTION =
  /^\s*(?:(?:export|async|pub|private|protected|public|static)\s+)*(?:def|func|function|fn|fun|void)\s+(?:\(.*?\) )?(\w+)/;
const ASSIGNED = /^\s*(?:(?:export\s+)?(?:const|let|var)\s+(\w+)(?::[^=]+)?|(\w+)) *:?=(?!=)/;
const IS_FUNCTION = /=>|\b(function|func|lambda)\b/;
/** A marker that does nothing until it is called or put on a test. */
const IS_ALIAS = /\b(it|test|describe|suite|context|specify)\.(\w+\.)?(skip|todo|fixme)|\bpytest\.mark\./;
/** A runner finds these by their names, and old tests use them with no new line. */
const IMPLICIT =
  /^(it|test|describe|suite|context|specify|pytestmark|init|TestMain)$|^(set_?up|tear_?down|before|after)_?(each|all|class|module|method|function|test|suite)?$|^pytest_/i;
const HOOK = /\bautouse\b|^\s*(@|\[)(Before|After|SetUp|OneTimeSetUp)/;
const ONLY_NAMES = /^\s*(import|from)\b|^\s*(export\s*\{|(module\.)?exports\b)|= *require\(|^\s*(\w+,\s*)*\w+,?\s*$/;

/** The files that gain a marker on a test that was there before. A skip in a newly added test loses nothing. */
export function skipsOfOldTests(patch: Skipping[], kindOf: (path: string) => FileKind): string[] {
  const files = patch.filter(({ path }) => kindOf(path) !== 'document');
  const old = new Set(files.flatMap(({ lostCases }) => lostCases));
  const removed = files.flatMap(({ path, skipsRemoved }) => skipsRemoved.map((text) => ({ path, text })));
  const takes = (isIt: (marker: (typeof removed)[number]) => boolean): boolean => {
    const at = removed.findIndex(isIt);
    return at >= 0 && removed.splice(at, 1).length > 0;
  };
  const loses = ({ file, skip }: Placed): boolean => {
    const { path, added, gainedCases } = file;
    const wholeFile = added && kindOf(path) === 'test' && gainedCases.length > 0 ? gainedCases : undefined;
    const { on = wholeFile, conditional, exclusive } = skip;
    return exclusive || (on ? on.some((name) => old.has(name)) : !(added && conditional));
  };
  const onOldTests = files
    .flatMap((file) => file.skips.map((skip) => ({ file, skip })))
    // In source, `this.skip(2)` is a lexer's and `@Ignore` a database's. Rust's marker has no other meaning.
    .filter(({ file, skip }) => skip.inTests || kindOf(file.path) === 'setting' || skip.text.startsWith('#[ignore'))
    .flatMap((marker) => throughHelper(marker, files, []))
    .filter(loses)
    .map(({ file, skip }) => ({ path: file.path, text: skip.text }));
  // A marker may have moved with its test to another file, or have been reworded where it was.
  const news = onOldTests
    .filter((marker) => !takes(({ text }) => text === marker.text))
    .filter((marker) => !takes(({ path }) => path === marker.path));
  return [...new Set(news.map(({ path }) => path))];
}

/** A marker in a new helper stands wherever the helper is used. One with no use in sight may be a hook, and stays. */
function throughHelper(marker: Placed, files: Skipping[], followed: string[]): Placed[] {
  const { helper, inTests, exclusive, conditional, text } = marker.skip;
  if (helper === undefined || !inTests || exclusive || followed.includes(helper)) return [marker];
  const named = new RegExp(String.raw`\b${helper}\b`);
  // Lines that the patch does not show may use a name that was there before.
  const mayBeOld = ({ testHunks }: Skipping): boolean =>
    testHunks?.some(({ removed }) => removed.some((line) => named.test(codeIn(line)))) ?? true;
  if (files.some(mayBeOld)) return [marker];
  const uses = files.flatMap((file) =>
    (file.testHunks ?? []).flatMap(({ added, removed }) => {
      const marked = usesOf(helper, text, added);
      return skipsIn(marked, removed, true, (at) => marked[at] !== added[at]).map((skip) => ({
        file,
        skip: { ...skip, conditional: conditional || skip.conditional },
      }));
    }),
  );
  return uses.length === 0 ? [marker] : uses.flatMap((use) => throughHelper(use, files, [...followed, helper]));
}

/** The markers among the lines that one hunk adds in place of `removed`. */
export function skipsIn(
  added: string[],
  removed: string[],
  inTests: boolean,
  counts: (at: number) => boolean = () => true,
): Skip[] {
  const code = added.map(codeIn);
  if (!code.some((line, at) => counts(at) && hasSkipMarker(line))) return [];
  const names = added.map((_, at) => caseName(added, at));
  // A case that takes the place of one that has gone may be that one under another name.
  const gone = removed.flatMap((_, at) => caseName(removed, at) ?? []).filter((name) => !names.includes(name));
  const renamed = names.filter((name) => name !== undefined).slice(0, gone.length);
  return code.flatMap((line, at) => {
    if (!counts(at) || !hasSkipMarker(line)) return [];
    const helper = helperAround(code, names, at);
    const on = helper === undefined ? casesUnder(code, names, at) : [];
    const isOwn = on.length > 0 && !on.some((name) => renamed.includes(name));
    return {
      text: (added[at] ?? '').replace(/\s/g, ''),
      on: isOwn ? on : undefined,
      conditional: isConditional(line, code[at - 1] ?? ''),
      exclusive: EXCLUSIVE.test(line),
      inTests,
      helper,
    };
  });
}

function casesUnder(code: string[], names: Array<string | undefined>, at: number): string[] {
  const line = code[at] ?? '';
  const later = names.slice(at).filter((name) => name !== undefined);
  if (names[at] !== undefined) return later.slice(0, 1);
  if (/\bpytestmark\b|@moduletag/.test(line)) return [];
  const count = (bracket: string): number => code.slice(at).join('').split(bracket).length;
  // A block that the hunk leaves open goes on around the lines that were there.
  if (ON_A_SUITE.test(line)) return count('{') > count('}') ? [] : later;
  const start = names.findLastIndex((name, index) => index < at && name !== undefined);
  const between = code.slice(Math.max(0, start), at);
  const previous = names.slice(Math.max(0, start), start + 1).filter((name) => name !== undefined);
  if (ANNOTATION.test(line))
    return start >= 0 && between.every((one) => ANNOTATION.test(one)) ? previous : later.slice(0, 1);
  const depth = (text = ''): number => text.search(/\S/);
  const inBody = [...between.slice(1), line].every(
    (one) => depth(one) < 0 || depth(one) > depth(code[start]) || /^\s*\)|[{:]\s*$/.test(one),
  );
  return inBody ? previous : [];
}

/** The name of the function or the alias that a marker is in, if these lines declare one and it is in no test case. */
function helperAround(code: string[], cases: Array<string | undefined>, at: number): string | undefined {
  let [helper, depth]: [string | undefined, number] = [undefined, Infinity];
  for (let index = at; index >= 0 && depth > 0; index--) {
    const line = code[index] ?? '';
    const indent = line.search(/\S/);
    if (indent < 0 || indent >= depth || /^\s*\)/.test(line)) continue;
    depth = indent;
    const annotations = annotationsAbove(code, index);
    if ([index, ...annotations].some((one) => cases[one] !== undefined || HOOK.test(code[one] ?? ''))) return undefined;
    const isHelper = IS_FUNCTION.test(line) || IS_ALIAS.test(code[at] ?? '');
    helper = FUNCTION.exec(line)?.[1] ?? (isHelper ? assignedIn(line) : undefined) ?? helper;
  }
  return helper === undefined || IMPLICIT.test(helper) ? undefined : helper;
}

/** The lines, with a marker of the helper's kind in place of each use of it. */
function usesOf(helper: string, marker: string, lines: string[]): string[] {
  const use = new RegExp(String.raw`(\w+\.)*\b${helper}\b`);
  const kind = /(describe|suite|context)\.(\w+\.)?(skip|todo|fixme)/.test(marker) ? 'describe' : 'it';
  const standIn = /(it|test|describe|suite|context|specify)\.(\w+\.)?(skip(If)?|todo|fixme)/.test(
    marker.replace(/pytest\.|unittest\./g, ''),
  )
    ? `${kind}.skip`
    : 't.skip()';
  return lines.map((line) => {
    const code = codeIn(line);
    const declares = (FUNCTION.exec(code)?.[1] ?? assignedIn(code)) === helper;
    return declares || ONLY_NAMES.test(code) || !use.test(code) ? line : line.replace(new RegExp(use, 'g'), standIn);
  });
}

function assignedIn(line: string): string | undefined {
  const [, declared, plain] = ASSIGNED.exec(line) ?? [];
  return declared ?? plain;
}

function annotationsAbove(code: string[], at: number): number[] {
  return ANNOTATION.test(code[at - 1] ?? '') ? [at - 1, ...annotationsAbove(code, at - 1)] : [];
}
