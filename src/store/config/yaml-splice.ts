import { isDeepStrictEqual } from 'node:util';
import {
  CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  type Pair,
  parseDocument,
  type ParsedNode,
  type YAMLMap,
} from 'yaml';

type Entry = Pair<ParsedNode, ParsedNode | null>;

/** A map, and the text that it was parsed from. */
interface Written {
  text: string;
  map: YAMLMap.Parsed;
}

interface Splice {
  start: number;
  end: number;
  text: string;
}

/**
 * `original` with only those entries taken from `printed` that say something else there. The printer respaces brackets,
 * refolds text and moves comments, so no entry that an edit left alone is taken from it.
 */
export function withEditsOf(original: string, printed: string): string {
  const [was, is] = [parseDocument(original), parseDocument(printed)];
  if (!isMap(was.contents) || !isMap(is.contents)) return printed;
  const splices = splicesFor({ text: original, map: was.contents }, { text: printed, map: is.contents });
  const spliced = splices
    ?.toSorted((a, b) => b.start - a.start || b.end - a.end)
    .reduce((text, splice) => text.slice(0, splice.start) + splice.text + text.slice(splice.end), original);
  if (spliced === undefined) return printed;
  const result = parseDocument(spliced);
  const saysTheSame = result.errors.length === 0 && isDeepStrictEqual(result.toJS(), is.toJS());
  return saysTheSame && isDeepStrictEqual(commentsIn(spliced).toSorted(), commentsIn(original).toSorted())
    ? spliced
    : printed;
}

function commentsIn(text: string): string[] {
  return [...new Lexer().lex(text)].filter((token) => CST.tokenType(token) === 'comment');
}

/** None, if the map has to be replaced whole. */
function splicesFor(was: Written, is: Written): Splice[] | undefined {
  const counterpart = (entry: Entry, { map }: Written): Entry | undefined =>
    map.items.find((one) => nameOf(one) === nameOf(entry));
  const added = is.map.items.filter((entry) => !counterpart(entry, was));
  const last = was.map.items.at(-1);
  if (!last || is.map.items.length === 0 || was.map.flow !== is.map.flow) return undefined;
  if (was.map.flow && (added.length > 0 || was.map.items.length > is.map.items.length)) return undefined;

  const splices = was.map.items.flatMap((old): Splice[] => {
    const now = counterpart(old, is);
    if (!now) return [removal(was.text, old)];
    if (isDeepStrictEqual(dataOf(old.value), dataOf(now.value))) return [];
    const inner =
      isMap(old.value) && isMap(now.value) && splicesFor({ ...was, map: old.value }, { ...is, map: now.value });
    return inner || [replacement(was.text, old, is.text, now, was.map.flow)];
  });
  const at = lineEnd(was.text, endOf(was.text, last));
  const indent = ' '.repeat(columnOf(was.text, last));
  const lines = added.map((entry) => `\n${indent}${textOf(is.text, entry, indent.length)}`).join('');
  // First, so that it lands after whatever is added at the end of the last entry's own map.
  return [{ start: at, end: at, text: lines }, ...splices];
}

function replacement(text: string, old: Entry, printed: string, now: Entry, inFlow = false): Splice {
  const [from, to] = [old.value?.range, now.value?.range];
  if (inFlow && from && to) return { start: from[0], end: from[1], text: printed.slice(to[0], to[1]) };
  // The parser may count a comment below the entry as the entry's in one text, and as the map's in the other.
  const end = endOf(text, old);
  const below = commentsIn(/^(?:\s*#.*)*/.exec(text.slice(end))?.[0] ?? '');
  const lines = textOf(printed, now, columnOf(text, old)).split('\n');
  while (below.includes(lines.at(-1)?.trim() ?? '')) lines.pop();
  return { start: old.key.range[0], end, text: lines.join('\n') };
}

/** The entry's lines go, and its comments stay where it was. */
function removal(text: string, entry: Entry): Splice {
  const [start, end] = [entry.key.range[0] - columnOf(text, entry), lineEnd(text, endOf(text, entry))];
  const indent = ' '.repeat(columnOf(text, entry));
  const comments = commentsIn(text.slice(start, end));
  return { start: Math.max(0, start - 1), end, text: comments.map((comment) => `\n${indent}${comment}`).join('') };
}

/** The entry's text, to stand at another column. */
function textOf(text: string, entry: Entry, column: number): string {
  const own = new RegExp(`\n {0,${columnOf(text, entry)}}(?=.)`, 'g');
  return text.slice(entry.key.range[0], endOf(text, entry)).replace(own, `\n${' '.repeat(column)}`);
}

/** With the comments that belong to its value. */
function endOf(text: string, { key, value }: Entry): number {
  return text.slice(0, (value ?? key).range[2]).trimEnd().length;
}

function lineEnd(text: string, at: number): number {
  return text.includes('\n', at) ? text.indexOf('\n', at) : text.length;
}

function columnOf(text: string, { key }: Entry): number {
  return key.range[0] - text.lastIndexOf('\n', key.range[0]) - 1;
}

function nameOf({ key }: Entry): string {
  return String(isScalar(key) ? key.value : key);
}

/** An alias stands for itself here: what its anchor says is compared where that is written. */
function dataOf(node: ParsedNode | null): unknown {
  if (isMap(node)) return node.items.map((entry) => [nameOf(entry), dataOf(entry.value)]);
  if (isSeq(node)) return { list: node.items.map(dataOf) };
  return isAlias(node) ? { alias: node.source } : (node?.value ?? null);
}
