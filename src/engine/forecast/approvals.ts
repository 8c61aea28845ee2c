// When the owner approves, as far as the past approvals tell.
import type { ApprovalWait, Ledger } from '../../model/ledger.ts';
import { DAY } from '../../model/time.ts';
import { samplesOf } from './work-left.ts';

export function pastApprovals({ finished, changes }: Ledger): ApprovalWait[] {
  return [...samplesOf(finished, (line) => line.approval_wait), ...changes.flatMap((open) => open.approval_wait ?? [])];
}

/**
 * When a change that begins to wait at `time` is approved. People keep hours, so it waits for as long as an earlier
 * change still did at that time of day. `draw`, from 0 to 1, chooses among those. Nothing, if none has
 * waited at that hour.
 */
export function nextApproval(past: ApprovalWait[], time: number, draw: number): number | undefined {
  const rests = past.flatMap(({ since, until }) => {
    const rest = until - since - untilTimeOfDay(since, time);
    return rest >= 0 ? [rest] : [];
  });
  const rest = rests.sort((a, b) => a - b)[Math.floor(draw * rests.length)];
  return rest === undefined ? undefined : time + rest;
}

/** The next hour at which the owner has approved, but no longer from `time` than any change has waited. */
export function nextKnownHour(past: ApprovalWait[], time: number): number {
  const longest = Math.max(0, ...past.map(({ since, until }) => until - since));
  return time + Math.min(longest, ...past.map(({ until }) => untilTimeOfDay(time, until)));
}

/** How long it is from `from` until the clock next shows what it does at `like`. */
function untilTimeOfDay(from: number, like: number): number {
  return (((like - from) % DAY) + DAY) % DAY;
}
