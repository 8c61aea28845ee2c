import type { Config } from '../config/config.ts';
import { entriesOf, type SourceKind } from '../config/sources.ts';
import type { Source } from '../engine/ports.ts';
import type { Checkout } from '../git/remote.ts';
import type { Roadmap } from '../model/task.ts';
import type { SourceDescriptor } from './descriptor.ts';
import { fileSource } from './files.ts';

const SOURCES: { [Kind in SourceKind]: SourceDescriptor<Kind> } = {
  path: fileSource,
};

/** The source port, over each kind of source that the config lists. */
export function openSources(config: Config, checkout: Checkout): Source {
  const open = <Kind extends SourceKind>(kind: Kind): ReturnType<SourceDescriptor<Kind>> =>
    SOURCES[kind](entriesOf(config.roadmap, kind), { checkout, config });
  const kinds = (Object.keys(SOURCES) as SourceKind[]).filter((kind) => entriesOf(config.roadmap, kind).length > 0);
  return combined(new Map(kinds.map((kind) => [kind, open(kind)])));
}

/** Lists the sources' tasks one after another. Each task of a tracker names it, so that its merge finds the way back. */
export function combined(sources: ReadonlyMap<string, ReturnType<SourceDescriptor<SourceKind>>>): Source {
  return {
    async list(at) {
      const lists = await Promise.all(
        [...sources].map(async ([tracker, source]): Promise<Roadmap> => {
          const listed = await source.list(at);
          return source.recordDone ? { ...listed, tasks: listed.tasks.map((task) => ({ ...task, tracker })) } : listed;
        }),
      );
      return {
        tasks: lists.flatMap(({ tasks }) => tasks),
        problems: lists.flatMap(({ problems }) => problems),
        reading: lists.flatMap(({ reading }) => reading ?? []).join('; ') || undefined,
      };
    },
    // A tracker that has left the config has nobody to tell.
    recordDone: async (merged) => sources.get(merged.tracker)?.recordDone?.(merged),
  };
}
