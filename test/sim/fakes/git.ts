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
  /** The change that it is the forge's squash of. */
  squashOf?: { branch: string; head: Commit };
}

export type Git = ReturnType<typeof fakeGit>;

/** A checkout and its remote: commits with real trees and three-way merges, but a file is the smallest unit. */
export function fakeGit(files: Tree) {
  const commits: Commit[] = [];
  const clashes = new Map<string, boolean>();
  const bySha = new Map<string, Commit>();

  function commit(parents: Commit[], tree: Tree, author: Commit['author'], more: Partial<Commit> = {}): Commit {
    const ancestry = parents.reduce((bits, parent) => bits | parent.ancestry, 1n << BigInt(commits.length));
    const sha = `c${String(commits.length).padStart(6, '0')}`.padEnd(40, 'f');
    const made = { sha, parents, tree, ancestry, author, message: '', ...more };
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
    conflict(ours: Commit, theirs: Commit) {
      const pair = ours.sha + theirs.sha;
      if (!clashes.has(pair)) clashes.set(pair, merge(ours, theirs).conflicts.length > 0);
      return clashes.get(pair)!;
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
