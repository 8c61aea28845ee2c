import { isDocument } from '../../model/path-kinds.ts';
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
}

const ANNOTATION = /^\s*(@|#?\[)/;
const ON_A_SUITE = /\b(describe|suite|context)\.|\bx(describe|context)\b/;
const EXCLUSIVE = /\bonly\b|\bf(it|describe)\b/;

/** The files that gain a marker on a test that was there before. A skip in a newly added test loses nothing. */
export function skipsOfOldTests(patch: Skipping[], isTest: (path: string) => boolean): string[] {
  const files = patch.filter(({ path }) => !isDocument(path));
  const old = new Set(files.flatMap(({ lostCases }) => lostCases));
  const removed = files.flatMap(({ path, skipsRemoved }) => skipsRemoved.map((text) => ({ path, text })));
  const takes = (isIt: (marker: (typeof removed)[number]) => boolean): boolean => {
    const at = removed.findIndex(isIt);
    return at >= 0 && removed.splice(at, 1).length > 0;
  };
  const onOldTests = files.flatMap(({ path, added, skips, gainedCases }) => {
    const wholeFile = added && isTest(path) && gainedCases.length > 0 ? gainedCases : undefined;
    const loses = ({ on = wholeFile, conditional, exclusive }: Skip): boolean =>
      exclusive || (on ? on.some((name) => old.has(name)) : !(added && conditional));
    return skips.filter(loses).map(({ text }) => ({ path, text }));
  });
  // A marker may have moved with its test to another file, or have been reworded where it was.
  const news = onOldTests
    .filter((marker) => !takes(({ text }) => text === marker.text))
    .filter((marker) => !takes(({ path }) => path === marker.path));
  return [...new Set(news.map(({ path }) => path))];
}

/** The markers among the lines that one hunk adds in place of `removed`. */
export function skipsIn(added: string[], removed: string[]): Skip[] {
  const code = added.map(codeIn);
  if (!code.some(hasSkipMarker)) return [];
  const names = added.map((_, at) => caseName(added, at));
  // A case that takes the place of one that has gone may be that one under another name.
  const gone = removed.flatMap((_, at) => caseName(removed, at) ?? []).filter((name) => !names.includes(name));
  const renamed = names.filter((name) => name !== undefined).slice(0, gone.length);
  return code.flatMap((line, at) => {
    if (!hasSkipMarker(line)) return [];
    const on = casesUnder(code, names, at);
    const isOwn = on.length > 0 && !on.some((name) => renamed.includes(name));
    return {
      text: (added[at] ?? '').replace(/\s/g, ''),
      on: isOwn ? on : undefined,
      conditional: isConditional(line, code[at - 1] ?? ''),
      exclusive: EXCLUSIVE.test(line),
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
  const alias = /^(\w+) *= *pytest\.mark/.exec(line)?.[1];
  if (alias) return code.flatMap((one, index) => (one.trim() === `@${alias}` ? casesUnder(code, names, index) : []));
  if (ANNOTATION.test(line))
    return start >= 0 && between.every((one) => ANNOTATION.test(one)) ? previous : later.slice(0, 1);
  const depth = (text = ''): number => text.search(/\S/);
  const inBody = [...between.slice(1), line].every(
    (one) => depth(one) < 0 || depth(one) > depth(code[start]) || /^\s*\)|[{:]\s*$/.test(one),
  );
  return inBody ? previous : [];
}
