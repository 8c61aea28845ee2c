import { peakMemory, ratio, times } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

/** A dry run on a roadmap ten times as long. Each task depends on the one with half its number, and a tenth are done. */
export async function measure() {
  const pair = [10_000, 1000].map((tasks) => repository(checklist(tasks, tasks / 10, (number) => number >> 1)));
  const args = ['tick', '--dry-run', '--json'];
  return [
    ratio(
      'Dry run, 10,000 tasks against 1,000: time',
      times(7, ...pair.map((one) => () => one.run(...args))),
      'ms',
      10,
    ),
    ratio(
      'Dry run, 10,000 tasks against 1,000: memory',
      pair.map((one) => peakMemory(one, ...args)),
      'MB',
      10,
    ),
  ];
}
