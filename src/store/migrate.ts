import { plainTitle } from '../engine/change/message.ts';
import type { Unavailable } from '../model/agent.ts';
import type { Job } from '../model/job.ts';
import type { Change, Finished, Ledger, Rerun, Throwaway } from '../model/ledger.ts';
import { oneLine } from '../model/text/text.ts';
import { pauseAfter, rerunSubject, type Trouble, withRateLimit } from '../model/trouble.ts';

/** Version 1's names for what version 2 calls otherwise. The ledger has no key that is a user's text. */
const RENAMED_IN_2 = new Map([
  ['chores', 'baseJobs'],
  ['fingerprint', 'key'],
  ['forgiven', 'retryFrom'],
  ['snag', 'lastFailure'],
]);

/** A ledger of any earlier version, in the current one's shape. The schema checks it afterwards. */
export function migrated(data: unknown): unknown {
  const second = versionOf(data) === 1 ? { ...(renamed(data) as object), version: 2 } : data;
  return versionOf(second) === 2 ? inVersion3(completed(second as Version2)) : second;
}

export function versionOf(data: unknown): unknown {
  return typeof data === 'object' && data !== null && 'version' in data ? data.version : undefined;
}

function renamed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(renamed);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [RENAMED_IN_2.get(key) ?? key, renamed(inner)]),
  );
}

/** Where version 2 kept a failed action: on the thing that the action was for. */
interface Slot {
  lastFailure?: { kind: string; message: string; sha?: string; count: number; at: number; push?: string };
}

type Rerunning = { rerun?: Rerun & Slot };

interface Version2 {
  changes: Array<
    Change & Slot & Rerunning & { statusFailure?: Slot['lastFailure']; asked?: Slot; candidate?: Slot & Rerunning }
  >;
  finished: Array<Finished & { leftover?: Slot; untold?: Slot }>;
  train?: { branches?: Array<Throwaway & Slot> };
  decisions: Ledger['decisions'];
  forge_not_before?: number;
  base: Ledger['base'] & Rerunning;
  allowance: { cooldowns?: Array<Unavailable & { since: number; until: number; strikes: number }> };
}

/** Fills in what version 1 did not record. A version 2 ledger that began as one lacks it too. */
function completed(ledger: Version2): Version2 {
  for (const change of ledger.changes) {
    if (change.pr !== undefined && !change.adopted)
      change.titled ??= oneLine(plainTitle(change, { id: change.task, title: change.title }), 200);
  }
  const [cancelled, base] = [
    ledger.decisions.filter((one) => one.cancelled),
    ledger.base.green.at(-1) ?? ledger.base.first,
  ];
  for (const { task, title, end, at, runs, leftover } of ledger.finished) {
    if (!leftover || end !== 'dropped' || base === undefined || !cancelled.some((one) => one.task === task)) continue;
    // Only the branch and its authors were kept, so after `release` an implementer goes on from there.
    const result = { outcome: { kind: 'cancelled' }, ended_at: at, runs } as const;
    const job: Job = {
      id: `kept-${at.toString(36)}`,
      work: { kind: 'implement' },
      started_at: at,
      slot: 0,
      agents: [],
      base,
      result,
    };
    const { branch, worktree } = leftover;
    leftover.change ??= {
      task,
      title,
      branch,
      worktree,
      started_at: at,
      base,
      jobs: [job],
      retryFrom: 0,
      approved: [],
    };
  }
  return ledger;
}

/** Version 2 stored this as a failure, and only these words tell it from one. */
const ENQUEUED = "it was handed to the forge's merge queue";

/** Gathers every slot into `troubles`. The schema then drops the slots, as it does any key that it lacks. */
function inVersion3(ledger: Version2): unknown {
  const troubles: Trouble[] = [];
  const take = (action: Trouble['action'], subject: string, slot: Slot | undefined): void => {
    if (!slot?.lastFailure?.count) return;
    const { kind, message: detail, sha, count, at, push } = slot.lastFailure;
    const denied = push === 'own' ? 'own-push-denied' : push && 'push-denied';
    const cause = kind === 'refused' || kind === 'conflict' ? kind : denied || 'unknown';
    troubles.push({ action, subject, cause, detail, sha, count, at, until: at + pauseAfter(action, count) });
  };
  const takeRerun = ({ rerun }: Rerunning): void => rerun && take('rerun', rerunSubject(rerun), rerun);

  for (const { since, strikes, ...cooldown } of ledger.allowance.cooldowns ?? [])
    troubles.push({ action: 'job', ...cooldown, count: strikes, at: since });
  for (const change of ledger.changes) {
    const { task, lastFailure: last, asked, candidate } = change;
    if (last?.message === ENQUEUED && last.sha !== undefined) {
      change.enqueued = { sha: last.sha, at: last.at };
      last.count--;
    }
    take(
      (['publish', 'dequeue'] as const).find((one) => last?.message.startsWith(`${one} failed`)) ?? 'merge',
      task,
      change,
    );
    take('statuses', task, { lastFailure: change.statusFailure });
    if (asked) take('ask', asked.job, asked);
    if (candidate) take('publish-candidate', candidate.branch, candidate);
    [change, candidate ?? {}].forEach(takeRerun);
  }
  for (const { task, leftover, untold } of ledger.finished) {
    if (leftover) take('collect', leftover.branch, leftover);
    take('record-done', task, untold);
  }
  for (const throwaway of ledger.train?.branches ?? []) take('discard', throwaway.branch, throwaway);
  takeRerun(ledger.base);
  const retryAt = ledger.forge_not_before;
  return { ...ledger, version: 3, troubles: retryAt ? withRateLimit({ troubles }, { retryAt }, retryAt) : troubles };
}
