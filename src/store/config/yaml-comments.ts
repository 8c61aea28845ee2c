import { isDeepStrictEqual } from 'node:util';
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';

/** What to put in the place of `old`, so that it says what `node` does and none of its comments is lost. */
export function replacing(old: unknown, node: Node): Node {
  if (!isNode(old)) return node;
  if (isSame(old, node)) return old;
  if (isMap(old) && isMap(node)) return merged(old, node);
  if (isSeq(old) && commentsWithin(old).length > 0) return refilled(old, node);
  const commentBefore = joined(old.commentBefore, ...commentsWithin(old));
  // The comment of a block is printed below it.
  if (isMap(node) && !node.flow) return Object.assign(node, { commentBefore: joined(commentBefore, old.comment) });
  return Object.assign(node, { comment: old.comment, commentBefore });
}

/** Its comments stay where it was. One above it may be a heading, or a line that was commented out. */
export function removeKey(document: Document, path: string[]): void {
  const map = document.getIn(path.slice(0, -1), true);
  const pair = isMap(map) && map.items.find((one) => nameOf(one) === path.at(-1));
  if (pair) removePair(map, pair);
}

function merged(map: YAMLMap, wanted: YAMLMap): Node {
  for (const pair of map.items.filter((one) => !wanted.has(nameOf(one)))) removePair(map, pair);
  for (const pair of wanted.items) {
    const old = map.items.find((one) => nameOf(one) === nameOf(pair));
    if (!old) map.items.push(pair);
    else if (isNode(pair.value)) old.value = replacing(old.value, pair.value);
  }
  return map;
}

/** A list with comments among its entries stays a list, and an entry that remains keeps its own. */
function refilled(list: YAMLSeq, node: Node): Node {
  const unused = new Set(list.items.filter((item) => isNode(item)));
  list.items = (isSeq(node) ? node.items : [node]).map((item) => {
    const kept = [...unused].find((entry) => isSame(entry, item));
    if (kept) unused.delete(kept);
    return kept ?? item;
  });
  list.comment = joined(...[...unused].flatMap(commentsOf), list.comment);
  return list;
}

function removePair(map: YAMLMap, pair: Pair): void {
  const index = map.items.indexOf(pair);
  map.items.splice(index, 1);
  const comments = [pair.key, pair.value].flatMap(commentsOf);
  const next = map.items[index]?.key;
  if (isNode(next)) next.commentBefore = joined(...comments, next.commentBefore);
  else map.comment = joined(...comments, map.comment);
}

function commentsOf(node: unknown): string[] {
  return isNode(node) ? [node.commentBefore, ...commentsWithin(node), node.comment].flatMap((one) => one ?? []) : [];
}

function commentsWithin(node: Node): string[] {
  const found: Array<string | null | undefined> = [];
  visit(node, {
    Node(_key, inner) {
      if (inner !== node) found.push(inner.commentBefore, inner.comment);
    },
  });
  return found.flatMap((comment) => comment ?? []);
}

function isSame(one: Node, other: unknown): boolean {
  return isNode(other) && isDeepStrictEqual(one.toJSON(), other.toJSON());
}

function nameOf({ key }: Pair): string {
  return String(isScalar(key) ? key.value : key);
}

function joined(...comments: Array<string | null | undefined>): string | undefined {
  return comments.filter(Boolean).join('\n') || undefined;
}
