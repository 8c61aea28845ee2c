import type { ActionItem } from '../../model/plan.ts';
import { approvalLine } from '../../model/remedy.ts';
import { listed, someOf } from '../../model/text/text.ts';
import { commitToApprove } from '../owner/approvals.ts';
import type { View } from '../ports.ts';
import { stackOf, unmergedUnder } from '../stack/stack.ts';

/** Open changes that are built on each other. `status --json` prints it as it is. */
export interface StackView {
  /** Bottom first: each comes after all that it is built on. */
  changes: StackedChange[];
  /** Approves all of them that wait for that, each at its present commit. */
  command?: string;
}

export interface StackedChange {
  task: string;
  /** The unmerged changes that it is built on directly. */
  on: string[];
  /** The changes that are built on it, directly or not. They wait if it is cancelled, and are tested again if it is revised. */
  at_risk: string[];
  /** Its commit, while that waits for the owner's approval. */
  to_approve?: string;
}

const NAMED = 10;

export function stackViews(view: View): StackView[] {
  const stacks: StackedChange[][] = [];
  const all = inReadingOrder(view).filter(({ on, at_risk }) => on.length + at_risk.length > 0);
  for (const change of all) {
    const below = stacks.filter((stack) => stack.some(({ task }) => change.on.includes(task)));
    const [first = [], ...others] = below;
    if (below.length === 0) stacks.push(first);
    // A change with several prerequisites joins their stacks into one.
    for (const other of others) first.push(...other.splice(0));
    first.push(change);
  }
  return stacks
    .filter((changes) => changes.length > 0)
    .map((changes) => {
      const commits = changes.flatMap(({ task, to_approve: sha }) => (sha === undefined ? [] : { task, sha }));
      return { changes, command: commits.length > 0 ? approvalLine(commits) : undefined };
    });
}

export function stackWith(view: View, task: string): StackView | undefined {
  return stackViews(view).find(({ changes }) => changes.some((change) => change.task === task));
}

/** Every open change, oldest first, but never before one that it is built on. */
export function inReadingOrder({ world, plan }: View): StackedChange[] {
  const { ledger } = plan;
  const waits = new Map(plan.waits.map((wait) => [wait.task, wait]));
  const changes = new Map(ledger.changes.map((change) => [change.task, change]));
  const under = new Map(
    ledger.changes.map((change) => {
      const stack = stackOf(world, change);
      return [change.task, stack ? unmergedUnder(ledger, stack) : []];
    }),
  );
  const order = [...new Set([...under].flatMap(([task, below]) => [...below, task]))];
  return order.flatMap((task) => {
    const [change, below = []] = [changes.get(task), under.get(task)];
    if (!change) return [];
    return {
      task,
      on: below.filter((one) => !below.some((other) => under.get(other)?.includes(one))),
      at_risk: order.filter((other) => under.get(other)?.includes(task)),
      // What is built on a change that was given up will not merge as it is.
      to_approve: below.every((one) => changes.has(one)) ? commitToApprove(world, change, waits.get(task)) : undefined,
    };
  });
}

/** `T1, then T2, then T3 (on T1). If T1 is rejected, T2 and T3 are at risk.` */
export function stackInWords({ changes }: StackView): string {
  const steps = changes.slice(0, NAMED).map(({ task, on }, at) => {
    const isPlain = on.length === Math.min(at, 1) && on[0] === changes[at - 1]?.task;
    return isPlain ? task : `${task} (on ${someOf(on) || 'the base'})`;
  });
  const more = changes.length > NAMED ? `, and ${changes.length - NAMED} more` : '';
  const risks = changes.filter(({ on }) => on.length === 0).slice(0, 2);
  return [`${steps.join(', then ')}${more}.`, ...risks.flatMap((bottom) => riskInWords(bottom) ?? [])].join(' ');
}

export function riskInWords({ task, at_risk }: StackedChange): string | undefined {
  if (at_risk.length === 0) return undefined;
  return `If ${task} is rejected, ${named(at_risk)} ${at_risk.length === 1 ? 'is' : 'are'} at risk.`;
}

/**
 * The action items with one for all the approvals of a stack, where a screenful must do. An item that names a protected
 * edit stays beside it, since the owner needs its words.
 */
export function withStacksFolded(view: View): ActionItem[] {
  const plain = new Set(view.plan.waits.filter(({ reason }) => reason === 'approval').map(({ task }) => task));
  let items = view.plan.actionItems;
  for (const { changes, command } of stackViews(view)) {
    const tasks = changes.filter(({ to_approve }) => to_approve !== undefined).map(({ task }) => task);
    const [first, ...rest] = items.filter(
      ({ task = '', remedy }) => remedy?.verb === 'approve' && plain.has(task) && tasks.includes(task),
    );
    if (!first || command === undefined || tasks.length < 2) continue;
    const message = `${named(tasks)} wait for your approval. Read them in that order, with orchestrator diff`;
    items = items.filter((item) => !rest.includes(item)).map((item) => (item === first ? { message, command } : item));
  }
  return items;
}

function named(tasks: string[]): string {
  return tasks.length > NAMED ? someOf(tasks, NAMED) : listed(tasks);
}
