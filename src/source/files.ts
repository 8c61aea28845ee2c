import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { entriesOf } from '../config/sources.ts';
import type { Checkout } from '../git/remote.ts';
import { InputError } from '../model/errors.ts';
import type { Roadmap } from '../model/task.ts';
import { cleanPath } from '../roadmap/paths.ts';
import { placeInConfig } from '../store/config/config-file.ts';
import { cachedRoadmap } from '../store/roadmap-cache.ts';
import { roadmapFilesAt } from '../store/roadmap-files.ts';
import type { SourceDescriptor } from './descriptor.ts';

/** Roadmap files on the base. They have no `recordDone`: the mark that a change makes in them merges with it. */
export const fileSource: SourceDescriptor<'path'> = (_sources, { checkout, config }) => ({
  list: ({ base, tip, mayWrite }) =>
    cachedRoadmap(checkout.root, { tip, sources: config.roadmap, mayWrite }, () =>
      roadmapAt(checkout, config, base, tip),
    ),
});

async function roadmapAt({ root, remote }: Checkout, config: Config, base: string, tip: string): Promise<Roadmap> {
  const roadmap = entriesOf(config.roadmap, 'path');
  const files = await roadmapFilesAt(root, tip, roadmap);
  for (const source of roadmap) {
    const path = cleanPath(source.path);
    if (files.has(path) || [...files.keys()].some((file) => path === '.' || file.startsWith(`${path}/`))) continue;
    const where = remote ? `${remote.name}/${base}` : base;
    const remedy = existsSync(join(root, path))
      ? `It is read from there, not from your checkout: commit it${remote ? ` and push it to ${base}` : ` on ${base}`}.`
      : 'It is not in your checkout either. Correct the path, or write the roadmap and commit it. To have it written: orchestrator draft "your goal"';
    throw new InputError(
      `${await placeInConfig(root, ['roadmap', config.roadmap.indexOf(source)])}: the roadmap ${source.path} is not on ${where}.\n${remedy}`,
    );
  }
  return (await import('../roadmap/index.ts')).readRoadmap(roadmap, files, roadmap.length < config.roadmap.length);
}
