import { isDeepStrictEqual } from 'node:util';
import { type Document, isMap, isNode, isScalar, isSeq, type Node, type YAMLSeq } from 'yaml';

/** `node`, with the comments of the value that it replaces. */
export function withCommentsOf(old: unknown, node: Node): Node {
  if (!isNode(old)) return node;
  // The comment of a block is printed below it.
  if (isMap(node) && !node.flow) return Object.assign(node, { commentBefore: joined(old.commentBefore, old.comment) });
  return Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore });
}

/** What replaces a list. One with comments among its entries stays a list, and an entry that remains keeps its own. */
export function refilled(list: YAMLSeq, node: Node): Node {
  const entries = list.items.filter((item) => isNode(item));
  if (!entries.some((entry) => entry.comment ?? entry.commentBefore)) return withCommentsOf(list, node);
  const unused = new Set(entries);
  list.items = (isSeq(node) ? node.items : [node]).map((item) => {
    const kept = [...unused].find((entry) => isNode(item) && isDeepStrictEqual(entry.toJSON(), item.toJSON()));
    if (kept) unused.delete(kept);
    return kept ?? item;
  });
  list.comment = joined(...[...unused].map((entry) => entry.commentBefore), list.comment);
  return list;
}

/** The comment above a key stays, since it may be a heading or a line that was commented out. */
export function removeKey(document: Document, path: string[]): void {
  const map = document.getIn(path.slice(0, -1), true);
  if (!isMap(map)) return;
  const index = map.items.findIndex(({ key }) => String(isScalar(key) ? key.value : key) === path.at(-1));
  if (index < 0) return;
  const gone = map.items.splice(index, 1)[0]?.key;
  if (!isNode(gone) || !gone.commentBefore) return;
  const next = map.items[index]?.key;
  if (isNode(next)) next.commentBefore = joined(gone.commentBefore, next.commentBefore);
  else map.comment = joined(gone.commentBefore, map.comment);
}

function joined(...comments: Array<string | null | undefined>): string | undefined {
  return comments.filter(Boolean).join('\n') || undefined;
}
