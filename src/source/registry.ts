import type { Config } from '../config/config.ts';
import { entriesOf, type SourceKind } from '../config/sources.ts';
import type { Source } from '../engine/ports.ts';
import type { Checkout } from '../git/remote.ts';
import type { Forge } from '../model/forge.ts';
import { afterTheirParts, type Roadmap } from '../model/task.ts';
import type { SourceDescriptor } from './descriptor.ts';
import { fileSource } from './files.ts';

type Opened = ReturnType<SourceDescriptor<SourceKind>>;

/** In the order of listing: a tracker is told which of its tasks the earlier sources name. */
const SOURCES: { [Kind in SourceKind]: () => Promise<SourceDescriptor<Kind>> } = {
  path: () => Promise.resolve(fileSource),
  command: async () => (await import('./command.ts')).commandSource,
  issues: async () => (await import('./issues.ts')).issueSource,
};

/** The source port, over each kind of source that the config lists. */
export async function openSources(config: Config, checkout: Checkout, forge?: Forge): Promise<Source> {
  const open = async <Kind extends SourceKind>(kind: Kind): Promise<[Kind, Opened]> => [
    kind,
    (await SOURCES[kind]())(entriesOf(config.roadmap, kind), { checkout, config, forge }),
  ];
  const kinds = (Object.keys(SOURCES) as SourceKind[]).filter((kind) => entriesOf(config.roadmap, kind).length > 0);
  return combined(new Map(await Promise.all(kinds.map(open))));
}

/** Lists the sources' tasks one after another. Each task of a tracker names it, so that its merge finds the way back. */
export function combined(sources: ReadonlyMap<string, Opened>): Source {
  return {
    async list(at) {
      const lists: Roadmap[] = [];
      for (const [tracker, source] of sources) {
        const wanted = lists.flatMap(({ tasks }) =>
          tasks.flatMap(({ status, elsewhere = [] }) => (status === 'open' ? elsewhere : [])),
        );
        const listed = await source.list({ ...at, wanted });
        lists.push(
          source.recordDone ? { ...listed, tasks: listed.tasks.map((task) => ({ ...task, tracker })) } : listed,
        );
      }
      const tasks = lists.flatMap((list) => list.tasks);
      return {
        tasks: afterTheirParts(
          tasks.some(({ elsewhere }) => elsewhere) ? (await import('../roadmap/join.ts')).joinSources(tasks) : tasks,
        ),
        problems: lists.flatMap(({ problems }) => problems),
        reading: lists.flatMap(({ reading }) => reading ?? []).join('; ') || undefined,
        unread: lists.find(({ unread }) => unread)?.unread,
      };
    },
    // A tracker that has left the config has nobody to tell.
    recordDone: async (merged) => sources.get(merged.tracker)?.recordDone?.(merged),
    open: sources.get('issues')?.open,
    ask: async (question) => (await sources.get(question.tracker)?.ask?.(question)) ?? 0,
  };
}
