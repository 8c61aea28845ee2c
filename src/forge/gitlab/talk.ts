import * as z from 'zod';
import { markOf, type Remark, type TalkDesk } from '../../model/talk.ts';
import { SECOND } from '../../model/time.ts';
import type { Api } from '../hosted/api.ts';
import { BOT, canWrite } from './members.ts';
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
/** Older servers do not say when. */
const approvalsSchema = z.object({
  approved_by: z.array(z.object({ user: loginSchema, approved_at: timeSchema.nullish() })),
});

const APPROVED = 'approved this merge request';
const WITHDRAWN = 'unapproved this merge request';
const VERDICTS: Record<string, Remark['verdict']> = { [APPROVED]: 'approve', 'requested changes': 'object' };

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
  const comments = new Map(notes.filter(({ system }) => !system).map((note) => [note.id, remarkOf(note, note.thread)]));
  const acts = notes.filter(({ system, body }) => system && (Object.hasOwn(VERDICTS, body) || body === WITHDRAWN));
  if (acts.length === 0) return [...comments.values()];

  const versions = await everyPage(api, `GET ${MRS}/{iid}/versions`, { iid }, versionSchema);
  const { approved_by: approvals } = (await api.send(`GET ${MRS}/{iid}/approvals`, { iid }, approvalsSchema)).data;
  const reviews = acts.flatMap((note): Remark | [] => {
    const remark = remarkOf(note, note.thread);
    const standing = approvals.find(({ user }) => user === note.author);
    const own = notes.filter(({ author }) => author === note.author);
    const later = own.filter(({ id, system }) => id > note.id && system).map(({ body }) => body);
    // The approval may have been acted on already, so leaving it out is not enough.
    if (note.body === WITHDRAWN) return standing || later.includes(APPROVED) ? [] : { ...remark, body: '/hold' };

    const verdict = VERDICTS[note.body];
    // An approval's note is written in the background, at any time after it.
    const at = Math.min(note.created_at, (verdict === 'approve' && standing?.approved_at) || Infinity);
    const before = own.findLast(({ created_at, system }) => created_at <= at && !system);
    // The token's account may be this person's too.
    const isTheirs = before && markOf(before.body) === undefined;
    const isSummary = isTheirs && !before.position && at - before.created_at < SAME_ACT;
    const body = (isSummary && comments.get(before.id)?.body) || '';
    if (isSummary) comments.delete(before.id);
    if (verdict === 'approve' && (!standing || later.includes(WITHDRAWN))) return [];
    return { ...remark, at, body, verdict, sha: replacedHead(versions, at) };
  });
  return [...comments.values(), ...reviews];
}

/**
 * A verdict names no commit. The head of its time is named only if it has been replaced since. The latest may have come
 * a moment before the verdict, unseen, so then the head at the last look applies, as for `/approve`.
 */
function replacedHead(versions: Array<z.infer<typeof versionSchema>>, at: number): string | undefined {
  const newestFirst = versions.toSorted((a, b) => b.created_at - a.created_at);
  const sha = newestFirst.find(({ created_at }) => created_at <= at)?.head_commit_sha;
  return sha === newestFirst[0]?.head_commit_sha ? undefined : sha;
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
