import type { Change, Timing } from '../../model/ledger.ts';
import { HOUR } from '../../model/time.ts';
import { wasSentBack } from '../people/requests.ts';
import type { View } from '../ports.ts';
import { nextApproval, nextKnownHour, pastApprovals } from './approvals.ts';
import { playOut, type Trial } from './play-out.ts';
import { mean, type Range, spreadOf, sum } from './range.ts';
import { draftedAt, timeAtWork } from './timing.ts';
import { FEWEST_SAMPLES, samplesOf, type TaskLeft } from './work-left.ts';

/** Trials are many for a short roadmap, where one long task matters, and one for a long one, where they even out. */
const TRIALS = { most: 12, tasksInAll: 500 };
/** The least spread where approvals are awaited, however regular the owner's hours have been. */
const UNPUNCTUAL = 1.1;
/** A change that is sent back is not ready again within the same sitting. */
const REVISING = HOUR;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** When work goes on, and how many times longer all of it takes for the hours in which no agent may start. */
export interface Calendar {
  start: number;
  stretch: number;
}

/** When the last of the tasks that are left should merge, or nothing while too few have merged to tell. */
export function finishTime(view: View, left: TaskLeft[], { start, stretch }: Calendar): Range | undefined {
  const { config } = view.world;
  const { finished } = view.plan.ledger;
  const merged = samplesOf(finished, ({ took }) => took);
  if (merged.length < FEWEST_SAMPLES) return undefined;
  const samples = [...merged, ...openSamples(view, left, merged)].sort((a, b) => sum(a) - sum(b));
  const past = pastApprovals(view.plan.ledger);
  const heldShare = config.merge.auto
    ? mean(samplesOf(finished, (line) => Number(line.approval_wait !== undefined)))
    : 1;
  const revisedShare = past.filter(({ revised }) => revised).length / (past.length || 1);

  const count = Math.min(TRIALS.most, Math.ceil(TRIALS.tasksInAll / left.length));
  const trialsAt = (pace: number): number[] =>
    Array.from({ length: count }, (_, index) => {
      // Each task gets a merged one's times. Steps of an irrational size cover them evenly, with no randomness.
      const first = (index + 0.5) / count;
      const times = stepsFrom(first, GOLDEN_RATIO);
      const [holds, revisions] = [stepsFrom(first, Math.SQRT2), stepsFrom(first, Math.E)];
      const sittingAfter = (now: number, draw: number): number =>
        // At an hour of which nothing is known, the owner may well be there. The quick trials count on it.
        (nextApproval(past, start + now, draw) ?? (pace < 1 ? start + now : nextKnownHour(past, start + now))) - start;
      let sitting = -1;
      const trial: Trial = {
        timingFor: (task) =>
          scaled(
            task.change ? restOf(view, task, task.change, samples, times()) : pick(samples, times()),
            pace * stretch,
          ),
        approvedAt({ approval, change }, now) {
          const draw = holds();
          if (approval === 'given') return now;
          if (approval !== 'awaited' && draw >= heldShare) return undefined;
          // One sitting approves all that waits.
          if (sitting < now) sitting = sittingAfter(now, draw);
          const goesBack = revisions() < revisedShare && !(change && wasSentBack(change));
          return goesBack ? sittingAfter(sitting + REVISING, draw) : sitting;
        },
      };
      return playOut(left, config, trial);
    });

  const usual = trialsAt(1);
  const likely = mean(usual);
  // The implementer's time varies most, and it sets the pace whenever the slots are full.
  const drafting = merged.map(([implementing]) => implementing);
  const spread = spreadOf(drafting, Math.min(left.length, (2 * likely) / (stretch * mean(samples.map(sum)) || 1)));
  // Slower work may miss a sitting of the owner's, or make no difference at all, so it has to be played out.
  const [low, high] =
    past.length === 0
      ? [likely / spread, likely * spread]
      : [Math.min(likely / UNPUNCTUAL, ...trialsAt(1 / spread)), Math.max(likely * UNPUNCTUAL, ...trialsAt(spread))];
  const at = (ms: number): number => Math.round(start + ms);
  return { low: at(low), likely: at(likely), high: at(high) };
}

/** Short tasks merge first, so the merged ones alone would promise too much. These are the open ones, as they should end. */
function openSamples(view: View, left: TaskLeft[], merged: Timing[]): Timing[] {
  const draws = stepsFrom(0.5, GOLDEN_RATIO);
  return left.flatMap((task): Timing[] => {
    const { change } = task;
    if (change?.jobs[0]?.work.kind !== 'implement' || change.brief !== undefined) return [];
    const draw = draws();
    const spent = timeAtWork(change.jobs, change.started_at, draftedAt(change) ?? view.world.now, view.world);
    const [, ...later] = pick(merged, draw);
    return spent === 0 ? [] : [[spent + restOf(view, task, change, merged, draw)[0], ...later]];
  });
}

/** What an open change has yet to take, judged by the merged ones that took longer over the stage that it is in. */
function restOf({ world }: View, { sound }: TaskLeft, change: Change, samples: Timing[], draw: number): Timing {
  const [, , queue, landing] = pick(samples, draw);
  if (change.queued_at !== undefined) return [0, 0, queue, 0];
  if (sound) return [0, 0, queue, landing];
  const drafted = draftedAt(change);
  const stage = drafted === undefined ? 0 : 1;
  const spent = timeAtWork(change.jobs, drafted ?? change.started_at, world.now, world);
  const longer = samples.filter((sample) => sample[stage] > spent);
  const like = pick(longer.length > 0 ? longer : samples, draw);
  // One that has outlasted them all is not therefore about to end.
  const rest = longer.length > 0 ? like[stage] - spent : like[stage] / 2;
  return stage === 0 ? [rest, like[1], like[2], like[3]] : [0, rest, like[2], like[3]];
}

function pick(samples: Timing[], draw: number): Timing {
  return samples[Math.floor(draw * samples.length)] ?? [0, 0, 0, 0];
}

function scaled([implementing, gates, queue, landing]: Timing, factor: number): Timing {
  return [implementing * factor, gates * factor, queue * factor, landing * factor];
}

/** Gives another number from 0 to 1 each time. */
function stepsFrom(first: number, step: number): () => number {
  let draw = first;
  return () => (draw = (draw + step) % 1);
}
