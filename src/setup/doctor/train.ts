import { trainLength } from '../../config/train.ts';
import { queueMode } from '../../engine/queue/mode.ts';
import { openForge } from '../../forge/registry.ts';
import type { Finding } from '../../model/finding.ts';
import { type DoctorContext, ok, warn } from './check.ts';

/** Whether the merge train that the config asks for can run, and if not, why. */
export async function checkTrain({ checkout, config, view }: DoctorContext): Promise<Finding[]> {
  const length = trainLength(config);
  if (!view || 'unknown' in view.world.forge || length === 1) return [];
  const { world } = view;
  const seen = view.world.forge;
  // These say more than a tick reads, which may first have to be refused to find out.
  const rules = await (await openForge(config, checkout)).forge.rules?.(world.git.base);
  const demands = seen.demands && { ...seen.demands, upToDate: seen.demands.upToDate || rules?.upToDate === true };
  const mode = queueMode({ ...world, snapshot: { ...seen, demands } });
  if (mode.kind === 'serial') return [warn('train', `changes merge one at a time, since ${mode.because}`)];
  if (mode.kind === 'forge')
    return [ok('train', `every ready change is handed to the merge queue of ${world.git.base}`)];
  const { batch = 1 } = config.hardware ?? {};
  const batches = batch > 1 ? `, and one hardware run covers up to ${batch}` : '';
  const pulls = seen.hosted && config.ci !== 'none' ? '. Each gets a throwaway pull request for CI' : '';
  const neighbours = demands?.checks
    ? `. ${world.git.base} requires checks, so a change waits for one that it conflicts with`
    : '';
  return [ok('train', `up to ${length} changes are tested at once${batches}${pulls}${neighbours}`)];
}
