import { seeded } from '../random.ts';

export type Tree = Readonly<Record<string, string>>;
/** `undefined` deletes the file. */
export type Edits = Record<string, string | undefined>;

export interface Commit {
  sha: string;
  parents: Commit[];
  tree: Tree;
  /** Bit n is set if it contains the nth commit made. */
  ancestry: bigint;
  author: 'person' | 'implementer' | 'fixer' | 'update' | 'forge';
  message: string;
  /** The head that the orchestrator made it from by a conflict-free update from the base. */
  updateOf?: Commit;
  /** The head that it is the merge train's candidate for. */
  stacks?: Commit;
  /** The job that made it as the start of a stack. */
  startOf?: string;
  /** The newest such start in its history. */
  start?: Commit;
  /** The change that it is the forge's squash of. */
  squashOf?: { branch: string; head: Commit };
}

export type Git = ReturnType<typeof fakeGit>;

/**
 * A checkout and its remote: commits with real trees and three-way merges, but a file is the smallest unit. In a
 * `checklist` the tasks are neighbouring lines of one file, in the order of their numbers.
 */
export function fakeGit(files: Tree, { checklist = false } = {}) {
  const commits: Commit[] = [];
  const editsByPair = new Map<string, string[]>();
  const bySha = new Map<string, Commit>();

  function commit(parents: Commit[], tree: Tree, author: Commit['author'], more: Partial<Commit> = {}): Commit {
    const ancestry = parents.reduce((bits, parent) => bits | parent.ancestry, 1n << BigInt(commits.length));
    const sha = `c${String(commits.length).padStart(6, '0')}`.padEnd(40, 'f');
    const made: Commit = { sha, parents, tree, ancestry, author, message: '', ...more };
    const starts = parents.flatMap(({ start }) => start ?? []);
    made.start = made.startOf ? made : starts.find((one) => starts.every(({ sha: other }) => other <= one.sha));
    commits.push(made);
    bySha.set(sha, made);
    return made;
  }

  function mergeBase(one: Commit, other: Commit) {
    return commits[(one.ancestry & other.ancestry).toString(2).length - 1];
  }

  /** Where the sides conflict, `ours` stands. */
  function merge(ours: Commit, theirs: Commit) {
    const ancestor = mergeBase(ours, theirs).tree;
    const incoming = changedPaths(ancestor, theirs.tree);
    const conflicts = incoming.filter((path) => ![ancestor[path], theirs.tree[path]].includes(ours.tree[path]));
    const taken = incoming.filter((path) => !conflicts.includes(path));
    return { conflicts, tree: edited(ours.tree, Object.fromEntries(taken.map((path) => [path, theirs.tree[path]]))) };
  }

  /** As git alone merges, which a forge does: marks on neighbouring lines conflict. */
  function plainMerge(ours: Commit, theirs: Commit) {
    const merged = merge(ours, theirs);
    return marksTouch(ours, theirs) ? { ...merged, conflicts: [...merged.conflicts, 'ROADMAP.md'] } : merged;
  }

  function marksTouch(ours: Commit, theirs: Commit) {
    if (!checklist) return false;
    const [mine, other] = [ours, theirs].map((side) =>
      editsSince(mergeBase(ours, theirs), side)
        .flatMap((path) => /^done\/T(\d+)$/.exec(path)?.[1] ?? [])
        .map(Number),
    );
    return mine.some((line) => other.some((their) => Math.abs(line - their) === 1 && !mine.includes(their)));
  }

  function editsSince(ancestor: Commit, head: Commit) {
    const pair = ancestor.sha + head.sha;
    return editsByPair.get(pair) ?? editsByPair.set(pair, changedPaths(ancestor.tree, head.tree)).get(pair)!;
  }

  const [idOfTree, idOfSum, trees] = [new WeakMap<Tree, string>(), new Map<number, string>(), new Map<string, Tree>()];

  const [numbers, random] = [new Map<string, Map<string, number>>(), seeded(0)];

  function numberOf(path: string, text: string) {
    const versions = numbers.get(path) ?? numbers.set(path, new Map()).get(path)!;
    return (
      versions.get(text) ??
      versions.set(text, random.between(0, 2 ** 20) * 2 ** 21 + random.between(0, 2 ** 21)).get(text)!
    );
  }

  /** The same files have the same id. */
  function treeId(tree: Tree) {
    if (idOfTree.has(tree)) return idOfTree.get(tree)!;
    // Each version of a file has a number that is as good as random, so equal sums are equal trees.
    let sum = 0;
    for (const path in tree) sum += numberOf(path, tree[path]);
    const id = idOfSum.get(sum) ?? `e${String(trees.size).padStart(6, '0')}`.padEnd(40, 'e');
    idOfSum.set(sum, id);
    idOfTree.set(tree, id);
    trees.set(id, tree);
    return id;
  }

  const first = commit([], files, 'person');
  const remote = new Map([['main', first]]);
  return {
    first,
    remote,
    /** The remote's branches as last fetched. */
    fetched: new Map(remote),
    local: new Map<string, Commit>(),
    /** By path. */
    worktrees: new Map<string, { dirty: boolean }>(),
    commit,
    merge,
    plainMerge,
    treeId,
    treeAt: (id: string) => trees.get(id)!,
    wasOnBase: (one: Commit) =>
      commits.some((other) => other.author === 'person' && other.parents[1] && contains(other, one)),
    conflict(ours: Commit, theirs: Commit) {
      // It is asked of every open pull request after every merge, so it makes no tree.
      const ancestor = mergeBase(ours, theirs);
      const paths = editsSince(ancestor, ours);
      const differs = (path: string) => ![ancestor.tree[path], ours.tree[path]].includes(theirs.tree[path]);
      return paths.some(differs) || marksTouch(ours, theirs);
    },
    mergeBase,
    at: (sha: string) => bySha.get(sha)!,
    tip: () => remote.get('main')!,
    edit: (parent: Commit, edits: Edits, author: Commit['author']) =>
      commit([parent], edited(parent.tree, edits), author),
    /** The paths that `head` changes since it left `base`. */
    ownPaths: (head: Commit, base: Commit) => changedPaths(mergeBase(head, base).tree, head.tree),
  };
}

export function contains(commit: Commit, ancestor: Commit) {
  return (commit.ancestry & ancestor.ancestry) === ancestor.ancestry;
}

export function changedPaths(from: Tree, to: Tree) {
  return [
    ...Object.keys(to).filter((path) => from[path] !== to[path]),
    ...Object.keys(from).filter((path) => !(path in to)),
  ];
}

export function edited(tree: Tree, edits: Edits): Tree {
  const next = { ...tree, ...edits };
  for (const path in edits) if (edits[path] === undefined) delete next[path];
  return next as Tree;
}

/** First parents, newest first. */
export function history(tip: Commit) {
  const line = [tip];
  for (const { parents } of line) if (parents[0]) line.push(parents[0]);
  return line;
}
