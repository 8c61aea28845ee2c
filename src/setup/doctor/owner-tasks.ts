import { tasksLeft } from '../../engine/explain/outlook.ts';
import type { Finding } from '../../model/finding.ts';
import { protectedBy } from '../../model/path-kinds.ts';
import { oneLine, someOf } from '../../model/text/text.ts';
import { type DoctorContext, ok, warn } from './check.ts';

const LISTED = 10;

/** The tasks that need the owner now, and those that say they will edit a protected path. */
export function checkOwnerTasks({ config, view }: DoctorContext): Finding[] {
  if (!view) return [];
  const isProtected = protectedBy(config.protected);
  const written = new Map(view.world.roadmap.tasks.map((task) => [task.id, task]));
  const needs = tasksLeft(view.plan).flatMap(({ id, state, detail }) => {
    if (state === 'blocked') return [`${id}: ${oneLine(detail ?? '', 200)}`];
    const { files = [], text = '' } = written.get(id) ?? {};
    const named = [...files, ...(text.match(/[\w./-]*[\w/-]/g) ?? [])];
    const guarded = [...new Set(named.filter((path) => /[./]/.test(path) && isProtected(path)))];
    return guarded.length > 0 ? [`${id} names ${someOf(guarded)}, where an edit waits for your approval`] : [];
  });
  const shown = needs.slice(0, LISTED);
  if (needs.length > LISTED) shown.push(`and ${needs.length - LISTED} more tasks`);
  if (!config.merge.auto) shown.push('merge.auto is off, so each change waits for your approval');
  return shown.length > 0
    ? shown.map((line) => warn('needs you', line))
    : [ok('needs you', 'nothing, as far as the roadmap shows')];
}
