import * as z from 'zod';
import { shaSchema } from './job.ts';

/** A pull request's conversation. A forge only fetches and posts: the engine decides who counts, and what is meant. */
export interface TalkDesk {
  /** All that has been said there, in any order. Reviews that are unsent or dismissed are left out. */
  remarks(number: number): Promise<Remark[]>;
  /** Undefined if the token may not find out. */
  canWrite(login: string): Promise<boolean | undefined>;
  say(number: number, body: string): Promise<void>;
}

/** A comment, a review, or a review's comment on a line. */
export interface Remark {
  /** Unique in its pull request, and the same after an edit. */
  id: string;
  by: string;
  body: string;
  /** By the forge's clock. It only puts remarks in order. */
  at: number;
  /** Whether its author may write, where the forge has already said. */
  writes?: boolean;
  /** It stands for comments that the token may not read. */
  unread?: boolean;
  /** For a review: what it decides, and about which commit. */
  verdict?: 'approve' | 'object';
  sha?: string;
  /** For a comment on a line. Replies share its `thread`. */
  place?: { path: string; line?: number; thread: string };
}

/** A value that changes whenever something is said on the pull request. It may be empty while nothing has been. */
export interface TalkStamp {
  number: number;
  stamp: string;
}

/** What is kept of a conversation, while its change is open and for a while after. */
export type Talk = z.infer<typeof talkSchema>;
export const talkSchema = z.object({
  /** The number of its pull request, or of its issue. GitLab counts the two apart, so it names a conversation only with `onIssue`. */
  pr: z.number(),
  /** It is on the task's own issue, and comes with the roadmap. */
  onIssue: z.boolean().optional(),
  task: z.string(),
  /** When it was last read. */
  stamp: z.string().optional(),
  /** The pull request's head at the last look, which anything newer was said after. */
  head: shaSchema.optional(),
  /** The remarks that have been acted on, and the keys of our own. */
  done: z.array(z.string()),
  /** Those who could write when they spoke. */
  writers: z.array(z.string()),
  /** Ours, until the forge has them. */
  unsaid: z.array(z.object({ key: z.string(), text: z.string() })),
});

type TalkKey = Pick<Talk, 'pr' | 'onIssue'>;

export function isSameTalk(one: TalkKey, other: TalkKey): boolean {
  return one.pr === other.pr && Boolean(one.onIssue) === Boolean(other.onIssue);
}

const MARKER = /^<!-- orchestrator:(\S+) -->/;

/** The token's account is often a person's too, so our own comments are known by their first line. */
export function marked(key: string, text: string): string {
  return `<!-- orchestrator:${key} -->\n${text}`;
}

/** The key of a comment of ours. One that a person has quoted does not count. */
export function markOf(body: string): string | undefined {
  return MARKER.exec(body)?.[1];
}
