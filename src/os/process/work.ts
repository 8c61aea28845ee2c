import { SECOND } from '../../model/time.ts';
import { bytesWritten, type ProcessUse } from './table.ts';

/** A download or a copy is work, though it takes little CPU time. Writing this much counts as a second of it. */
const BYTES_A_SECOND = 2 ** 20;
/** More CPU time than starting `sleep` or `curl` takes. */
const MORE_THAN_A_POLL = 50;

/** What a family of processes had done at one moment. */
export interface Sample {
  at: number;
  /** Milliseconds of work, by process. */
  work: Map<string, number>;
}

export function sampleOf(members: ProcessUse[], at: number): Sample {
  const workOf = (member: ProcessUse): number => member.cpu + (bytesWritten(member) / BYTES_A_SECOND) * SECOND;
  return { at, work: new Map(members.map((member) => [`${member.pid} ${member.start}`, workOf(member)])) };
}

/** The milliseconds of work between two samples. */
export function workBetween(before: Sample, after: Sample, platform: NodeJS.Platform = process.platform): number {
  // A parent inherits the figures of a child that has ended, so the sums miss nothing.
  if (platform === 'linux') return Math.max(0, sum(after.work.values()) - sum(before.work.values()));

  // Elsewhere they end with the child. A build of short steps shows only as a new, busy process in each sample, and
  // that one stands for those that came and went unseen.
  const unseen = (after.at - before.at) / 2;
  return sum(
    [...after.work].map(([key, work]) => {
      const earlier = before.work.get(key);
      if (earlier !== undefined) return work - earlier;
      return work > MORE_THAN_A_POLL ? Math.max(work, unseen) : work;
    }),
  );
}

function sum(values: Iterable<number>): number {
  return [...values].reduce((total, value) => total + value, 0);
}
