import { createScanner, getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { InputError } from '../../model/errors.ts';
import { orDraftFrom } from '../offer-draft.ts';
import type { TextEdit } from '../../os/decode.ts';
import { MAX_NESTING, tooDeep } from '../limits.ts';

export type { Node as JsonNode };

export interface JsonFile {
  file: string;
  root: Node;
  lineAt(offset: number): number;
}

export function parseJson(file: string, saved: string): JsonFile {
  const text = saved.replaceAll('\u00A0', ' ');
  const lineAt = lineCounter(text);
  // The parser recurses, so depth is checked first.
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan();
    const first = text[scanner.getTokenOffset()];
    if (first === '{' || first === '[') depth++;
    if ((first === '}' || first === ']') && depth > 0) depth--;
    if (depth > MAX_NESTING) throw tooDeep(file, lineAt(scanner.getTokenOffset()));
  }
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (root && !error) return { file, root, lineAt };
  const cause = error
    ? printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase()
    : 'it is empty';
  throw new InputError(
    `${file}:${lineAt(error?.offset ?? 0)}: this is not valid JSON (${cause}). Correct it, ${orDraftFrom(file)}`,
  );
}

export function entriesOf(node: Node | undefined): [string, Node][] {
  if (node?.type !== 'object') return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [[String(key.value), value] satisfies [string, Node]] : [],
  );
}

/** As in JSON.parse, the last of a repeated key counts. */
export function member(node: Node | undefined, key: string): Node | undefined {
  return entriesOf(node).findLast(([name]) => name === key)?.[1];
}

/** A value as text. Null and absent are empty. */
export function textAt(node: Node | undefined, key: string): string {
  return textOf(member(node, key));
}

/** A list as texts, where a single value may stand without brackets. */
export function listAt(node: Node | undefined, key: string): string[] {
  const list = member(node, key);
  return (list?.type === 'array' ? (list.children ?? []) : [list]).map(textOf).filter((text) => text !== '');
}

/** The edit that sets a key of an object that has at least one. */
export function setting(object: Node, key: string, json: string): TextEdit {
  const value = member(object, key);
  if (value) return { start: value.offset, end: value.offset + value.length, text: json };
  const last = object.children?.at(-1);
  const start = last ? last.offset + last.length : object.offset + 1;
  return { start, end: start, text: `${last ? ', ' : ''}"${key}": ${json}` };
}

/** Sentences, so that a note added to a string leaves what was there recognisable. */
export function sentencesOf(text: string): string[] {
  return text
    .split(/\n|(?<=[.!?]) /)
    .map((sentence) => sentence.trim())
    .filter((sentence) => sentence !== '');
}

function textOf(node: Node | undefined): string {
  if (!node || node.type === 'null') return '';
  return (node.children ? JSON.stringify(getNodeValue(node)) : String(node.value)).trim();
}

/** Counts on from the last offset asked for, so that asking in order is linear. */
function lineCounter(text: string): (offset: number) => number {
  let at = 0;
  let line = 1;
  return (offset) => {
    if (offset < at) [at, line] = [0, 1];
    for (; at < offset; at++) if (text[at] === '\n') line++;
    return line;
  };
}
