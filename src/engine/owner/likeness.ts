import type { Decision } from '../../model/ledger.ts';
import { isTypoOf } from '../../model/text/suggest.ts';
import type { Task } from '../../model/task.ts';

type Seen = NonNullable<Decision['seen']>;

/** Renumbering a task's prerequisites may shorten it by a few characters. */
const SLACK = 4;

/** The roadmap after an edit. */
export interface Edit {
  tasks: Task[];
  /** Those whose title it has brought, or has given to one more task. */
  fresh: Task[];
  /** Fewer tasks now have the title that is being traced, so those that still do may be others. */
  lostTitle: boolean;
}

/**
 * The tasks that may be one that was last `seen` under `id`. A task that is wrongly among them costs the owner one
 * command, and one that is wrongly left out merges against their word.
 */
export function successors(id: string, seen: Seen, { tasks, fresh, lostTitle }: Edit): Task[] {
  const alike = fresh.filter((task) => resembles(task.title, seen.title));
  if (seen.gone) return alike;
  const parts = fresh.filter((task) => isPartOf(task.id, id));
  const namesakes = tasks.filter(({ title }) => title === seen.title);
  // A split takes something away from a task, and so shows in its size.
  const isWhole = (task: Task): boolean => sizeOf(task) >= seen.size - SLACK;
  const kept = lostTitle ? [] : namesakes.filter(isWhole);
  if (kept.some((task) => task.id === id)) return parts;
  if (kept.length > 0) return [...namesakes, ...parts];
  const mended = fresh.filter((task) => isWhole(task) && isTypoOf(task.title, seen.title));
  return [...namesakes, ...(mended.length > 0 ? [...mended, ...alike, ...parts] : fresh)];
}

/** How much a task says besides its id and its title. */
export function sizeOf({ id, title, text }: Task): number {
  return text.replace(title, '').replace(id, '').trim().length;
}

/** Such as T3a or T3.1 of T3, but not T31. */
function isPartOf(id: string, whole: string): boolean {
  return id.startsWith(whole) && /^(?:[a-z]|[.-]\w{1,2})$/i.test(id.slice(whole.length));
}

/** At least half the words of the shorter title are in the other. */
function resembles(title: string, before: string): boolean {
  const [one, other] = [wordsOf(title), wordsOf(before)];
  const shared = [...one].filter((word) => other.has(word)).length;
  return isTypoOf(title, before) || (shared > 0 && 2 * shared >= Math.min(one.size, other.size));
}

/** Shorter ones are mostly articles and the like. */
function wordsOf(title: string): Set<string> {
  return new Set(title.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu));
}
