import * as z from 'zod';
import { oneLine } from './text/text.ts';

/** Work that an agent found and did not do. `detail` is what it wrote under the title in the roadmap, if it did. */
export type FollowUp = z.infer<typeof followUpSchema>;
export const followUpSchema = z.object({ title: z.string(), detail: z.string().optional() });

/** A follow-up, as it is put to the owner. */
export type Proposal = z.infer<typeof proposalSchema>;
export const proposalSchema = followUpSchema.extend({
  n: z.int(),
  /** The task that its agent was working on. */
  task: z.string(),
  at: z.number(),
  answer: z.enum(['accepted', 'dismissed']).optional(),
  answered_at: z.number().optional(),
  /** The change that adds it to the roadmap. */
  change: z.string().optional(),
});

/** What a change is to add to the roadmap. It comes `after` the task that found it, while that is not done. */
export type Addition = z.infer<typeof additionSchema>;
export const additionSchema = followUpSchema.extend({ id: z.string(), after: z.string().optional() });

export const LONGEST_TITLE = 300;

const BULLET = String.raw`(?:[-*+]|\d+[.)]) `;
const LABEL = new RegExp(String.raw`^(?:#+ |${BULLET})?([*_\x60]*)follow[- ]?ups?[*_\x60]* ?:[*_ ]*(.*)$`, 'i');
const LISTED = new RegExp(`^${BULLET}(.+)$`);
/** The form itself, as a program that echoes its prompt prints it, or a way of saying that there are none. */
const NOTHING = /^(?:<.*>|\W*(?:none|n\/a|nothing)(?: needed| noted| required)?\W*|\W*)$/i;

/** The `FOLLOW-UP: <title>` lines of a reply, in emphasis or as bullets too, and a list under that label alone. */
export function followUpsIn(reply: string): FollowUp[] {
  const titles: string[] = [];
  let inList = false;
  for (const line of reply.split('\n').map((raw) => oneLine(raw, 2000))) {
    const [, opening = '', said] = LABEL.exec(line) ?? [];
    const title: string | undefined = said ?? (inList ? LISTED.exec(line)?.[1] : undefined);
    if (title !== undefined) titles.push(opening && title.endsWith(opening) ? title.slice(0, -opening.length) : title);
    inList = said === undefined ? inList && (title !== undefined || line === '') : said === '';
  }
  return titles.filter((title) => !NOTHING.test(title)).map((title) => ({ title: oneLine(title, LONGEST_TITLE) }));
}

/** The reply without those lines, which are put to the owner as proposals. */
export function withoutFollowUps(reply: string): string {
  let inList = false;
  const kept = reply.split('\n').filter((raw) => {
    const line = oneLine(raw, 2000);
    const said = LABEL.exec(line)?.[2];
    inList = said === undefined ? inList && (LISTED.test(line) || line === '') : said === '';
    return said === undefined && !inList;
  });
  return kept.join('\n').trim();
}

/** What two titles share if they differ only in letter case, spacing and punctuation. */
export function gistOf(title: string): string {
  return title.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}
