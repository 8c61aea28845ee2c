// What the conversations of GitHub and Gitea have in common.
import * as z from 'zod';
import { ForgeError } from '../../model/forge.ts';
import type { Remark, TalkDesk } from '../../model/talk.ts';
import type { Api } from '../hosted/api.ts';
import { issueDesk } from './issue-desk.ts';

export const COMMENTS = 'GET /repos/{owner}/{repo}/issues/{number}/comments';

type RestComment = Omit<z.infer<typeof commentSchema>, 'created_at'>;
export const commentSchema = z.object({
  id: z.number(),
  body: z.string().nullish(),
  user: z.object({ login: z.string(), type: z.string().optional() }).nullable(),
  created_at: z.string(),
});

/** `kind` keeps apart ids that the forge counts separately. An App, or an account that is gone, is no writer. */
export function remarkOf(kind: string, { id, body, user }: RestComment, at: string): Remark {
  const nobody = !user || user.type === 'Bot';
  return {
    id: `${kind}-${id}`,
    by: user?.login ?? 'ghost',
    body: body ?? '',
    at: Date.parse(at),
    ...(nobody && { writes: false }),
  };
}

export function commonTalk(api: Api): Omit<TalkDesk, 'remarks'> {
  const desk = issueDesk(api);
  return {
    canWrite: (login) =>
      desk.canWrite(login).catch((error: unknown) => {
        if (error instanceof ForgeError && error.needsOwner) return undefined;
        throw error;
      }),
    async say(number, body) {
      await desk.comment(number, body);
    },
  };
}
