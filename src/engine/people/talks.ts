// Which conversations are followed, and which of their remarks are news.
import type { Config } from '../../config/config.ts';
import type { ForgeSnapshot, Pull } from '../../model/forge.ts';
import type { Change } from '../../model/ledger.ts';
import { markOf, type Remark, type Talk } from '../../model/talk.ts';
import type { Task } from '../../model/task.ts';
import { DAY } from '../../model/time.ts';
import { remoteBranch } from '../change/state.ts';
import type { LedgerView } from '../situation.ts';

/** How long, and for how many pull requests, comments are still heard once their changes are over. */
const AFTER_THE_END = 7 * DAY;
const MOST_ENDED = 30;

/** A conversation as it was just read. `writes` is settled for each new remark, as far as the forge would say. */
export interface Heard {
  pr: number;
  onIssue?: boolean;
  stamp?: string;
  remarks: Remark[];
}

/** Fresh copies of the conversations to follow, a new one for each pull request that has none yet. */
export function followedTalks({ talks = [], changes, finished }: LedgerView, now: number): Talk[] {
  const recent = finished.filter(({ at }) => now - at < AFTER_THE_END).slice(-MOST_ENDED);
  const kept = talks.filter(({ pr, onIssue }) => !onIssue && [...changes, ...recent].some((one) => one.pr === pr));
  const begun = changes.flatMap(({ pr, task, pushed }): Talk[] =>
    pr === undefined || kept.some((talk) => talk.pr === pr)
      ? []
      : [{ pr, task, stamp: '', head: pushed?.sha, done: [], writers: [], unsaid: [] }],
  );
  return [...structuredClone(kept), ...begun];
}

/** Fresh copies of the conversations on tasks' issues, each with its remarks. One begins with its first change or remark. */
export function issueTalks(
  { talks = [], changes }: LedgerView,
  tasks: Task[],
): Array<{ talk: Talk; remarks: Remark[] }> {
  return tasks.flatMap(({ id: task, remarks = [], issue: pr }) => {
    const kept = talks.find((talk) => talk.onIssue && talk.task === task);
    const started = changes.some((change) => change.task === task);
    if (pr === undefined) return kept && started ? { talk: structuredClone(kept), remarks } : [];
    if (kept) return { talk: structuredClone(kept), remarks };
    if (!started && remarks.length === 0) return [];
    // An issue that was closed and opened again has commands that were carried out then.
    const done = remarks.flatMap(({ body }) => /^reply-(.+)/.exec(markOf(body) ?? '')?.[1] ?? []);
    return { talk: { pr, task, onIssue: true, done, writers: [], unsaid: [] }, remarks };
  });
}

/** The open change that a conversation is about. */
export function changeOf({ changes }: { changes: readonly Change[] }, { pr, task, onIssue }: Talk): Change | undefined {
  return changes.find((change) => (onIssue ? change.task === task && change.brief === undefined : change.pr === pr));
}

/** A tick may have died after posting a reply, so the conversation is also read while one is unsaid. */
export function mayHaveNews(talk: Talk, { stamps, pulls }: ForgeSnapshot, ledger: LedgerView): boolean {
  const change = changeOf(ledger, talk);
  // A number that was given out before the forge was changed may be somebody else's here.
  const isOthers = (pull: Pull): boolean => change !== undefined && (pull.fork || pull.branch !== remoteBranch(change));
  if (pulls.some((pull) => pull.number === talk.pr && isOthers(pull))) return false;
  const stamp = stamps?.find(({ number }) => number === talk.pr)?.stamp;
  if (talk.unsaid.length > 0) return true;
  return stamp === undefined ? pulls.some(({ number }) => number === talk.pr) : stamp !== talk.stamp;
}

/** What people have said since the last look, oldest first. An approval comes after the comments of its own review. */
export function newRemarks({ done }: Pick<Talk, 'done'>, remarks: Remark[]): Remark[] {
  return remarks
    .filter(({ id, body }) => !done.includes(id) && markOf(body) === undefined)
    .toSorted((a, b) => a.at - b.at || Number(a.verdict !== undefined) - Number(b.verdict !== undefined));
}

/** GitHub's API ends an App's name with `[bot]`, and its pages do not. */
export function isListedBot({ review }: Config, login: string): boolean {
  const bare = (name: string): string => name.toLowerCase().replace(/^@|\[bot\]$/g, '');
  return review.bots.some((bot) => bare(bot) === bare(login));
}

/** Puts a comment of ours among those to post, once for each key. */
export function sayOnce(talk: Talk, key: string, text: string): void {
  if (talk.done.includes(key)) return;
  talk.done.push(key);
  talk.unsaid.push({ key, text });
}
