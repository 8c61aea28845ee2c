// A skip marker may stand in a function or an alias, and so reach the tests that use it.
import { codeIn } from './test-lines.ts';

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

/** The name of the function or the alias that a marker is in, if these lines declare one and it is in no test case. */
export function helperAround(code: string[], cases: Array<string | undefined>, at: number): string | undefined {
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
export function usesOf(helper: string, marker: string, lines: string[]): string[] {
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
  return /^\s*(@|#?\[)/.test(code[at - 1] ?? '') ? [at - 1, ...annotationsAbove(code, at - 1)] : [];
}
