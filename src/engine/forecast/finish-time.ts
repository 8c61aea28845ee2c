import type { Change, Timing } from '../../model/ledger.ts';
import type { View } from '../ports.ts';
import { playOut } from './play-out.ts';
import { mean, type Range, rangeAround, sum } from './range.ts';
import { draftedAt, timeAtWork } from './timing.ts';
import { FEWEST_SAMPLES, samplesOf, type TaskLeft } from './work-left.ts';

/** Trials are many for a short roadmap, where one long task matters, and one for a long one, where they even out. */
const TRIALS = { most: 12, tasksInAll: 500 };
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** How long the tasks that are left should take, in milliseconds, or nothing while too few have merged to tell. */
export function timeLeft(view: View, left: TaskLeft[]): Range | undefined {
  const samples = samplesOf(view.plan.ledger.finished, ({ took }) => took).sort((a, b) => sum(a) - sum(b));
  if (samples.length < FEWEST_SAMPLES) return undefined;
  const count = Math.min(TRIALS.most, Math.ceil(TRIALS.tasksInAll / left.length));
  const trials = Array.from({ length: count }, (_, trial) => {
    let draw = (trial + 0.5) / count;
    // Each task gets a merged one's times. Steps of the golden ratio cover them evenly, with no randomness.
    return playOut(left, view.world.config, ({ change }) => {
      draw = (draw + GOLDEN_RATIO) % 1;
      return change ? restOf(view, change, samples, draw) : pick(samples, draw);
    });
  });
  const [likely, totals] = [mean(trials), samples.map(sum)];
  return rangeAround(likely, totals, Math.min(left.length, (2 * likely) / (mean(totals) || 1)));
}

/** What an open change has yet to take, judged by the merged ones that took longer over the stage that it is in. */
function restOf({ world }: View, change: Change, samples: Timing[], draw: number): Timing {
  const drafted = draftedAt(change);
  if (change.queued_at !== undefined) return [0, 0, pick(samples, draw)[2]];
  const stage = drafted === undefined ? 0 : 1;
  const spent = timeAtWork(change.jobs, drafted ?? change.started_at, world.now, world);
  const longer = samples.filter((sample) => sample[stage] > spent);
  const like = pick(longer.length > 0 ? longer : samples, draw);
  // One that has outlasted them all is not therefore about to end.
  const rest = longer.length > 0 ? like[stage] - spent : like[stage] / 2;
  return stage === 0 ? [rest, like[1], like[2]] : [0, rest, like[2]];
}

function pick(samples: Timing[], draw: number): Timing {
  return samples[Math.floor(draw * samples.length)] ?? [0, 0, 0];
}
