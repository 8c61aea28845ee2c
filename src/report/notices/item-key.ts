import { digest } from '../../model/digest.ts';
import type { ActionItem } from '../../model/plan.ts';

/** An item that only counts up, or names a later time or commit, is not a new one. */
export function keyOf({ task, message, command }: ActionItem): string {
  return digest(
    JSON.stringify([task, command.replace(/ --sha \w+/, ''), message.replace(/ \(\d+ \w+\)|\w*\d[\w.:]*\s*/g, '')]),
  );
}

/** The items whose keys are not among those already `told`. */
export function newItems(items: ActionItem[], told: string[]): ActionItem[] {
  const known = new Set(told);
  return items.filter((item) => !known.has(keyOf(item)));
}
