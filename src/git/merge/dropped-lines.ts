import { changedPaths, mergeBase, mergeTrees } from '../commits.ts';
import { startLeft } from '../stack-start.ts';
import { textsAt } from '../tree-files.ts';

/** Lines of the incoming side that a resolution has undone. */
export interface Dropped {
  path: string;
  /** Each begins with `-` if the incoming side added it, or `+` if that side had removed it and it is back. */
  lines: string[];
}

export interface Resolution {
  ours: string;
  theirs: string;
  resolved: string;
  /** The base commit in `resolved`, if that is newer than `theirs`: what it has undone itself is no loss. */
  base?: string;
}

type Counts = Map<string, number>;

const LARGEST = 2 ** 22;
const CONFLICT = /^<{7} [^]*?^>{7} .*$/gm;

/** What a resolution of the conflict between two commits has undone of `theirs`, outside that conflict. */
export async function droppedLines(dir: string, { ours, theirs, resolved, base }: Resolution): Promise<Dropped[]> {
  const fork = await mergeBase(dir, ours, theirs);
  const { tree, conflicts } = await mergeTrees(dir, ours, theirs);
  const [incoming, edited] = [new Set(await changedPaths(dir, fork, theirs)), await changedPaths(dir, tree, resolved)];
  const paths = edited.filter((path) => incoming.has(path));
  if (paths.length === 0) return [];
  const read = (commit: string, wanted = paths): Promise<Map<string, string>> => textsAt(dir, commit, wanted, LARGEST);
  const [old, own, other, merged, latest] = await Promise.all(
    [fork, ours, theirs, tree, base ?? theirs].map((one) => read(one)),
  );
  const result = await read(resolved, edited);
  const before = await read(tree, edited);
  // A line that has been moved, or adapted to the other side, is not lost.
  const written = edited.flatMap((path) => {
    const known = counted(`${before.get(path) ?? ''}\n${own?.get(path) ?? ''}`);
    return [...counted(result.get(path)).keys()].filter((line) => !known.has(line)).map(wordsOf);
  });

  return paths.flatMap((path) => {
    const text = merged?.get(path) ?? '';
    const clean = text.replace(CONFLICT, '');
    // The whole file was in conflict, as when one side deleted it.
    if (conflicts.includes(path) && clean === text) return [];
    const count = (from: Map<string, string> | undefined): ((line: string) => number) => {
      const counts = counted(from?.get(path));
      return (line) => counts.get(line) ?? 0;
    };
    const [inOld, inTheirs, inMerged, inLatest, inResult] = [
      count(old),
      count(other),
      count(merged),
      count(latest),
      count(result),
    ];
    const lost = [...counted(clean)]
      .filter(([line, times]) => inTheirs(line) > inOld(line) && inResult(line) < Math.min(times, inLatest(line)))
      .map(([line]) => line)
      .filter((line) => !written.some((words) => resembles(wordsOf(line), words)));
    const back = [...counted(old?.get(path)).keys()].filter(
      (line) => inTheirs(line) === 0 && inLatest(line) === 0 && inMerged(line) === 0 && inResult(line) > 0,
    );
    const lines = [...lost.map((line) => `- ${line}`), ...back.map((line) => `+ ${line}`)];
    return lines.length > 0 ? { path, lines } : [];
  });
}

/**
 * The lines that the changes under a stacked one had added and no longer have, and that its resolution has made its
 * own. Nobody has approved them, so they count inside a conflict too, and in whatever file they now are.
 */
export async function revivedLines(
  dir: string,
  { ours, theirs, resolved, base = theirs }: Resolution,
): Promise<Dropped[]> {
  const start = await startLeft(dir, ours, theirs);
  if (start === undefined) return [];
  const [lent, kept] = await Promise.all([gains(dir, `${start}^`, start), gains(dir, start, theirs)]);
  const withdrawn = new Set(
    [...lent].flatMap(([path, lines]) => added(lines).filter((line) => (kept.get(path)?.get(line) ?? 0) < 0)),
  );
  if (withdrawn.size === 0) return [];
  const [before, after] = await Promise.all([gains(dir, start, ours), gains(dir, base, resolved)]);
  const total = (patch: Map<string, Counts>, line: string): number =>
    [...patch.values()].reduce((sum, lines) => sum + (lines.get(line) ?? 0), 0);
  return [...after].flatMap(([path, lines]) => {
    const back = added(lines).filter(
      (line) => withdrawn.has(line) && total(after, line) > Math.max(0, total(before, line)),
    );
    return back.length > 0 ? { path, lines: back.map((line) => `+ ${line}`) } : [];
  });
}

/** By changed file: how many more times `to` has each line than `from`. */
async function gains(dir: string, from: string, to: string): Promise<Map<string, Counts>> {
  const paths = await changedPaths(dir, from, to);
  if (paths.length === 0) return new Map();
  const [old, now] = await Promise.all([textsAt(dir, from, paths, LARGEST), textsAt(dir, to, paths, LARGEST)]);
  return new Map(
    paths.map((path) => {
      const counts = counted(now.get(path));
      for (const [line, times] of counted(old.get(path))) counts.set(line, (counts.get(line) ?? 0) - times);
      return [path, counts];
    }),
  );
}

function added(gained: Counts): string[] {
  return [...gained].flatMap(([line, times]) => (times > 0 ? line : []));
}

/** Lines with no letter or digit, such as a closing bracket, say nothing by themselves. */
function counted(text = ''): Counts {
  const counts: Counts = new Map();
  for (const line of text.split('\n').map((one) => one.trim()))
    if (/[\p{L}\p{N}]/u.test(line)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

function wordsOf(line: string): Set<string> {
  return new Set(line.match(/[\p{L}\p{N}]+/gu));
}

function resembles(words: Set<string>, other: Set<string>): boolean {
  return 2 * [...words].filter((word) => other.has(word)).length >= words.size;
}
