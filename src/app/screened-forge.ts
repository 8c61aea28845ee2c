import type { Forge } from '../model/forge.ts';

/** The forge, with every word that is sent to it passed through `screen`. One that is not `hosted` only sends commits. */
export function withScreenedText(forge: Forge, screen: (text: string) => Promise<string>, hosted: boolean): Forge {
  const { issues, talk } = forge;
  const merge: Forge['merge'] = async (request) =>
    forge.merge({
      ...request,
      title: await screen(request.title),
      body: await screen(request.body),
      trailers: request.trailers && (await Promise.all(request.trailers.map(screen))),
    });
  if (!hosted) return { ...forge, merge };
  return {
    ...forge,
    merge,
    publish: async (request) =>
      forge.publish({
        ...request,
        title: await screen(request.title),
        body: request.body && (await screen(request.body)),
      }),
    reword: async (number, body) => forge.reword?.(number, await screen(body)),
    async setStatuses(sha, statuses) {
      const shown = statuses.map(async (status) => ({ ...status, description: await screen(status.description) }));
      return forge.setStatuses(sha, await Promise.all(shown));
    },
    talk: talk && { ...talk, say: async (number, body) => talk.say(number, await screen(body)) },
    issues: issues && {
      ...issues,
      comment: async (number, body) => issues.comment(number, await screen(body)),
      open: async (issue) =>
        issues.open({ ...issue, title: await screen(issue.title), body: await screen(issue.body) }),
    },
  };
}
