import { entriesOf } from '../../config/sources.ts';
import { tasksLeft } from '../../engine/explain/outlook.ts';
import { unreviewedTasks } from '../../engine/plan-review/standing.ts';
import { git, gitFailure, gitList, tryGit, withoutCredentials } from '../../git/git.ts';
import { BRANCH_PREFIX, type GitFacts } from '../../model/branches.ts';
import type { Finding } from '../../model/finding.ts';
import { protectedBy } from '../../model/path-kinds.ts';
import { oneLine, plural, someOf } from '../../model/text/text.ts';
import { MINUTE } from '../../model/time.ts';
import { wantedPaths } from '../../roadmap/paths.ts';
import { type DoctorContext, fail, ok, warn } from './check.ts';

/** `merge-tree --write-tree` came with it. */
const OLDEST_GIT = '2.38';
const TASKS_LISTED = 10;

export async function checkGit({ root }: DoctorContext): Promise<Finding[]> {
  const version = /\d+\.\d+(\.\d+)?/.exec(await git(root, ['version']))?.[0] ?? '0';
  const recent = version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0;
  return [recent ? ok('git', version) : fail('git', `${version} is too old. Install ${OLDEST_GIT} or newer`)];
}

/** A dry run of a push meets the remote's authentication, and writes nothing there. */
export async function checkRemote({ root, checkout: { remote }, view }: DoctorContext): Promise<Finding[]> {
  if (!remote) return [ok('remote', 'none: merges go to the local base branch')];
  if (!view) return [];
  const args = ['push', '--dry-run', remote.name, `${view.world.git.tip}:refs/heads/${BRANCH_PREFIX}doctor+probe`];
  const result = await tryGit(root, args, { env: remote.env, timeout: MINUTE });
  if (result.code === 0) return [ok('remote', `${withoutCredentials(remote.url)} can be fetched from and pushed to`)];
  return [fail('remote', `${gitFailure(args, result).message}. Check its URL and your credentials`)];
}

export async function checkRoadmap({ root, config, checkout, view }: DoctorContext): Promise<Finding[]> {
  if (!view) return [];
  const {
    roadmap,
    git: { base },
  } = view.world;
  const where = checkout.remote ? `${checkout.remote.name}/${base}` : base;
  const findings = [
    roadmap.tasks.length === 0
      ? warn('roadmap', `no task was found on ${where}. A task is a line such as: - [ ] T1: Add a health route`)
      : ok(
          'roadmap',
          `${plural(roadmap.tasks.length, 'task')} on ${where}, ${tasksLeft(view.plan).length} left (read as ${roadmap.reading})`,
        ),
  ];
  const unreviewed = unreviewedTasks({ roadmap, ledger: view.plan.ledger }).filter(({ loose }) => loose).length;
  if (unreviewed > 0) {
    const message = `${plural(unreviewed, 'task')} will wait for the review of the plan. To have its questions now: orchestrator check-plan`;
    findings.push(ok('plan-review', message));
  }
  const unseen = await unpushedEdits({ root, config, checkout }, view.world.git);
  return unseen === undefined ? findings : [...findings, warn('roadmap', unseen)];
}

/** What to tell an owner whose checkout has edits to the roadmap that the base lacks. */
export async function unpushedEdits(
  { root, config, checkout }: Pick<DoctorContext, 'root' | 'config' | 'checkout'>,
  { base, tip }: Pick<GitFacts, 'base' | 'tip'>,
): Promise<string | undefined> {
  // From where the checkout parted from the base: being behind it is no fault.
  const parted = (await tryGit(root, ['merge-base', 'HEAD', tip])).stdout.trim() || tip;
  const paths = ['--', ...wantedPaths(entriesOf(config.roadmap, 'path')).filter((path) => !path.startsWith('../'))];
  const [edited, differing, untracked] = await Promise.all([
    gitList(root, ['diff', '-z', '--name-only', parted, ...paths]),
    gitList(root, ['diff', '-z', '--name-only', tip, ...paths]),
    gitList(root, ['ls-files', '-z', '--others', '--exclude-standard', ...paths]),
  ]);
  const unseen = [...edited.filter((path) => differing.includes(path)), ...untracked];
  if (unseen.length === 0) return undefined;
  const [where, remedy] = checkout.remote
    ? [`${checkout.remote.name}/${base}`, 'Commit and push them']
    : [base, 'Commit them'];
  return `your edits to ${someOf(unseen)} are not on ${where}, so ticks do not see them. ${remedy}`;
}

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
  const shown = needs.slice(0, TASKS_LISTED);
  if (needs.length > TASKS_LISTED) shown.push(`and ${needs.length - TASKS_LISTED} more tasks`);
  if (!config.merge.auto) shown.push('merge.auto is off, so each change waits for your approval');
  return shown.length > 0
    ? shown.map((line) => warn('needs you', line))
    : [ok('needs you', 'nothing, as far as the roadmap shows')];
}
