import * as z from 'zod';
import { markOf, type Remark, type TalkDesk } from '../../model/talk.ts';
import { SECOND } from '../../model/time.ts';
import type { Api } from '../hosted/api.ts';
import { canWrite } from './members.ts';
import { MRS } from './merge-requests.ts';
import { defused } from './quick-actions.ts';
import { everyPage, loginSchema, timeSchema } from './rest.ts';

const line = z.number().nullish();
const path = z.string().nullish();

/** A comment, or with `system` GitLab's own record of what somebody did. Nobody can write one of those. */
export type Note = z.infer<typeof noteSchema>;
export const noteSchema = z.object({
  id: z.number(),
  body: z.string(),
  author: loginSchema,
  system: z.boolean(),
  created_at: timeSchema,
  position: z.object({ new_path: path, old_path: path, new_line: line, old_line: line }).nullish(),
});

const threadSchema = z.object({ id: z.string(), notes: z.array(noteSchema) });
const versionSchema = z.object({ head_commit_sha: z.string(), created_at: timeSchema });

const VERDICTS: Record<string, Remark['verdict']> = {
  'approved this merge request': 'approve',
  'requested changes': 'object',
};
const WITHDRAWN = 'unapproved this merge request';

/** The accounts that GitLab makes for tokens and services. They have roles, but are not people. */
const BOT = /^(?:(?:project|group)_\d+_bot|service_account_)/;

/** A review's summary, or the words beside `/approve`, are saved just ahead of the verdict. */
const SAME_ACT = 5 * SECOND;

export function gitlabTalk(api: Api): TalkDesk {
  return {
    remarks: (iid) => remarks(api, iid),
    canWrite: (login) => canWrite(api, login),
    async say(iid, body) {
      await postNote(api, MRS, iid, body);
    },
  };
}

/** Returns the note's id. `list` is the route of the merge requests or of the issues. */
export async function postNote(api: Api, list: string, iid: number, text: string): Promise<number> {
  // GitLab takes `/approve` for its own command, and drops it where that does not apply.
  const body = defused(text.replaceAll('`/approve', '`/orchestrator approve'));
  return (await api.send(`POST ${list}/{iid}/notes`, { iid, data: { body } }, z.object({ id: z.number() }))).data.id;
}

async function remarks(api: Api, iid: number): Promise<Remark[]> {
  const threads = await everyPage(api, `GET ${MRS}/{iid}/discussions`, { iid }, threadSchema);
  const notes = threads
    .flatMap(({ id: thread, notes: all }) => all.map((note) => ({ ...note, thread })))
    .toSorted((a, b) => a.id - b.id);
  const verdicts = notes.filter(({ system, body }) => system && Object.hasOwn(VERDICTS, body));
  const versions = verdicts.length > 0 ? await everyPage(api, `GET ${MRS}/{iid}/versions`, { iid }, versionSchema) : [];

  const comments = new Map(notes.filter(({ system }) => !system).map((note) => [note.id, remarkOf(note, note.thread)]));
  const reviews = verdicts.flatMap((note): Remark | [] => {
    const own = notes.filter(({ author }) => author === note.author);
    const before = own.findLast(({ id, system }) => id < note.id && !system);
    // The token's account may be this person's too.
    const isTheirs = before && markOf(before.body) === undefined;
    const isSummary = isTheirs && !before.position && note.created_at - before.created_at < SAME_ACT;
    const body = (isSummary && comments.get(before.id)?.body) || '';
    if (isSummary) comments.delete(before.id);
    const verdict = VERDICTS[note.body];
    if (verdict === 'approve' && own.some((later) => later.id > note.id && later.system && later.body === WITHDRAWN))
      return [];
    // A verdict names no commit. It is about the version that the merge request was at.
    const earlier = versions.filter(({ created_at }) => created_at <= note.created_at);
    const sha = earlier.toSorted((a, b) => b.created_at - a.created_at)[0]?.head_commit_sha;
    return { ...remarkOf(note, note.thread), body, verdict, sha };
  });
  return [...comments.values(), ...reviews];
}

function remarkOf({ id, author, body, created_at: at, position }: Note, thread: string): Remark {
  const file = position?.new_path ?? position?.old_path;
  return {
    id: `note-${id}`,
    by: author ?? 'ghost',
    body,
    at,
    ...((author === undefined || BOT.test(author)) && { writes: false }),
    ...(file && { place: { path: file, line: position?.new_line ?? position?.old_line ?? undefined, thread } }),
  };
}
