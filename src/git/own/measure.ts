import { changedPaths, commitTree, contains, mergeBase, mergeTrees } from '../commits.ts';
import { DIFF_TREE, git, tryGit } from '../git.ts';
import { newestOf, unpublished } from '../history.ts';
import { type Accident, accidentsIn, heldInHistory, without } from './accidents.ts';
import { resetsSinceOurMove } from './git-dir.ts';
import { withOwnObjects } from './objects.ts';
import { isPrepared, preparationOf } from './preparation.ts';

/** What a task's folder has come to. The owner's repository has all these commits. */
export interface Found {
  /** A commit of the folder's files, on top of whatever history it has now. */
  work: string;
  /** Where the orchestrator left it. */
  since: string;
  /** The base's tip. */
  tip: string;
  /** Nothing has moved HEAD, so `work` is one commit on top of `since`. */
  direct: boolean;
}

/** These go on a command line. */
const IGNORED_SOUGHT = 200;

export interface Measured {
  head: string;
  accidents: Accident[];
}

/**
 * The commit that holds what was done in a folder. It builds on all of `since` that has been pushed, so nothing is ever
 * force-pushed, and it undoes no commit of the base. That is `work` itself where its history allows, and one new commit otherwise.
 */
export async function measure(root: string, folder: string, found: Found, message: string): Promise<Measured> {
  const { work, since, tip, direct } = found;
  const { onto, tree, parents, before, faithful } = direct
    ? { onto: since, tree: work, parents: [since], before: since, faithful: true }
    : await replay(root, folder, found);
  const preparation = await preparationOf(folder);
  const prepared = [...(preparation?.untracked ?? []), ...(preparation?.ignored.slice(0, IGNORED_SOUGHT) ?? [])];
  const accidents = await accidentsIn(root, folder, [before, tree], (path) => isPrepared(folder, preparation, path));
  const keep =
    faithful &&
    accidents.length === 0 &&
    (direct || !(await heldInHistory(root, [work, `^${since}`, `^${onto}`, `^${tip}`], prepared)));
  if (keep) return { head: work, accidents };

  const [clean, was] = await Promise.all([
    without(root, tree, accidents, before),
    git(root, ['rev-parse', `${since}^{tree}`]),
  ]);
  const idle = clean === was && parents.length === 1 && parents[0] === since;
  return { head: idle ? since : await commitTree(root, clean, parents, message), accidents };
}

interface Replayed {
  /** The newest base commit that the result builds on. */
  onto: string;
  tree: string;
  parents: string[];
  /** What the files would be if nothing had been done. */
  before: string;
  /** `work` already builds on `onto` and on what was pushed, and has this tree. */
  faithful: boolean;
}

/**
 * The change is how the files differ from the base commit where their history leaves it. A reset may move HEAD and not
 * the files, so the base commits that it was reset from may be that one too. Measuring from the oldest undoes none.
 */
async function replay(root: string, folder: string, { work, since, tip }: Found): Promise<Replayed> {
  const start = await mergeBase(root, since, tip);
  const env = await withOwnObjects(root, folder);
  const forkOf = async (commit: string): Promise<string> =>
    (await tryGit(root, ['merge-base', commit, tip], { env })).stdout.trim();
  const fork = (await forkOf(work)) || start;
  const origins = new Set([fork]);
  for (const commit of new Set(await resetsSinceOurMove(folder))) origins.add((await forkOf(commit)) || fork);

  const oldest = origins.size === 1 ? fork : await git(root, ['merge-base', '--octopus', ...origins]);
  const points = [...new Set([start, ...origins])];
  const [newest = start, rival] =
    points.length === 1 ? points : (await git(root, ['merge-base', '--independent', ...points])).split('\n');
  const onto = rival === undefined ? newest : tip;
  const tree = oldest === onto ? work : await carryOver(root, work, oldest, onto, origins.has(onto));

  // Commits that were never pushed may have been squashed or amended away, and are then not put back.
  const extended = await contains(root, work, since);
  const floor = extended ? [since] : (await unpublished(root, since, [tip])).floor;
  const onFloor = extended || (await git(root, ['rev-list', '--max-count=1', ...floor, `^${work}`, '--'])) === '';
  const faithful = tree === work && fork === onto && onFloor;
  if (onto === start) return { onto, tree, parents: floor, before: since, faithful };
  if (since === start) return { onto, tree, parents: [onto], before: onto, faithful };
  const parents = await newestOf(root, [...floor, onto]);
  return { onto, tree, parents, before: (await mergeTrees(root, since, onto)).tree, faithful };
}

/**
 * The files of `work`, with all that the base gained from `from` to `onto`. Lines that both changed get conflict
 * markers, which verify sends to a fixer. `mayHave`: the files may have come from `onto` in the first place.
 */
async function carryOver(root: string, work: string, from: string, onto: string, mayHave: boolean): Promise<string> {
  const { tree, conflicts } = await mergeTrees(root, onto, await commitTree(root, `${work}^{tree}`, [from], 'Work'));
  const gained = await changedPaths(root, work, tree);
  if (gained.length === 0 && conflicts.length === 0) return work;
  const editsOfNewLines =
    mayHave &&
    gained.every((path) => conflicts.includes(path)) &&
    (await linesBetween(root, onto, work)) < (await linesBetween(root, from, work));
  return editsOfNewLines ? work : tree;
}

async function linesBetween(root: string, from: string, to: string): Promise<number> {
  const counts = (await git(root, [...DIFF_TREE, '--shortstat', from, to])).match(/\d+(?= (ins|del))/g) ?? [];
  return counts.reduce((sum, count) => sum + Number(count), 0);
}
