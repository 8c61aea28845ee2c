import { entriesOf } from '../../config/sources.ts';
import { tryGit } from '../../git/git.ts';
import type { AuditPlan } from '../../model/audit.ts';
import type { Diff } from '../../model/job.ts';
import { protectedBy } from '../../model/path-kinds.ts';
import { someOf } from '../../model/text/text.ts';
import { baseUnder, workBetween } from '../agent/edit.ts';
import { proofsOf } from '../checkout/check-commit.ts';
import { onlyMarked, roadmapAt, tasksAt, withMark } from '../checkout/marks.ts';
import { undoneLines } from '../checkout/undone-lines.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { screenCommit } from '../screen/screen-commit.ts';
import { newDependencies } from './dependencies.ts';
import { protectedByLinks } from './linked-instructions.ts';
import { deletedTests, editsJudge, planAudit } from './questions.ts';
import { mendingsOfTests } from './replay.ts';
import { type Survey, surveyChange } from './survey.ts';

/** The facts about a change that its gates are decided from, and what it does that no change may. */
export async function inspect(context: JobContext, sha: string): Promise<{ diff: Diff; faults: string[] }> {
  const { root } = context;
  const { config } = context.spec;
  const { task, mayBeEmpty, adds } = assignmentOf(context);
  const base = await baseUnder(context, sha);
  const files = await workBetween(context, base, sha);
  const survey = await surveyChange(context, base, sha, files);
  const patch = survey.wholePatch;
  const unresolved = patch.filter(({ conflictMarkers }) => conflictMarkers).map(({ path }) => path);

  const gitlinks = patch.filter(({ gitlink }) => gitlink).map(({ path }) => path);
  const nested = await notSubmodules(root, sha, gitlinks);

  const usual = !adds && (await onlyMarked(context, base, sha));
  const after = adds && (await roadmapAt(context, sha));
  const beyond = after ? files.filter((path) => !after.has(path)) : [];
  const faults = [
    ...(usual ? [] : await roadmapFaults(context, base, sha)),
    ...(beyond.length > 0 ? [`The change is only to add a task, but it edits ${someOf(beyond)}.`] : []),
    ...(files.length === 0 && !mayBeEmpty ? ['The change does nothing beyond the roadmap.'] : []),
    ...nested.map(
      (path) =>
        `${path} is a git repository of its own, so its files are not in the change. Remove ${path}/.git, and run git rm --cached on the folder.`,
    ),
    ...(unresolved.length > 0 ? [`Conflict markers are left in ${someOf(unresolved)}.`] : []),
  ];
  const linked = await protectedByLinks(root, base, files, protectedBy(config.protected));
  const { dropped, revived } = await undoneByRebasers(context, base, sha);
  const awaitsCi = context.spec.hosted && config.ci === 'auto';
  const touched = patch.flatMap(({ from, path }) => (from === path ? path : [from, path]));
  const dependencies = await newDependencies(root, base, sha, files);
  const removed = survey.patch.reduce((sum, { removedLines }) => sum + removedLines, 0);
  const diff: Diff = {
    base,
    files,
    size: { added: survey.patch.reduce((sum, { lines }) => sum + lines, removed), removed },
    ...(dependencies.length > 0 && { dependencies }),
    deletedTests: deletedTests(survey),
    skips: survey.skips,
    ...(editsJudge(survey) && { editsJudge: true }),
    submodules: gitlinks,
    screened: await screenCommit(context, sha, base),
    ...(linked.length > 0 && { linked }),
    ...(dropped.length > 0 && { dropped }),
    ...(revived.length > 0 && { revived }),
    ci: awaitsCi ? await (await import('./ci-plan.ts')).ciPlanOf(context, sha, touched) : undefined,
    audit: config.audit.enabled ? await auditPlan(context, base, sha, survey) : undefined,
    // A task that the branch's own roadmap does not have yet is marked by the update that brings it in.
    marked:
      usual ||
      task.file === '' ||
      (await tasksAt(context, sha)).some(({ id, status }) => id === task.id && status === 'done'),
  };
  return { diff, faults };
}

async function auditPlan(context: JobContext, base: string, sha: string, survey: Survey): Promise<AuditPlan> {
  const { answers, runs } = planAudit(survey, context.spec.config.checks.length + proofsOf(context).length > 0);
  const mendings = await mendingsOfTests(context, base, sha, survey);
  return { answers, runs: mendings.length > 0 ? [...runs, 'replay'] : runs };
}

/** The files in which `sha` still has what a rebaser has undone of the incoming side. */
async function undoneByRebasers(
  context: JobContext,
  base: string,
  sha: string,
): Promise<Record<'dropped' | 'revived', string[]>> {
  const [dropped, revived] = [new Set<string>(), new Set<string>()];
  for (const { from, onto, soundAt } of assignmentOf(context).fixes ?? []) {
    if (onto === undefined || soundAt === undefined) continue;
    const undone = await undoneLines(context, { ours: from, theirs: onto, resolved: sha, base });
    for (const { path } of undone.dropped) dropped.add(path);
    for (const { path } of undone.revived) revived.add(path);
  }
  return { dropped: [...dropped], revived: [...revived] };
}

async function roadmapFaults(context: JobContext, base: string, sha: string): Promise<string[]> {
  const { task, adds, reverts } = assignmentOf(context);
  const roadmap = entriesOf(context.spec.config.roadmap, 'path');
  // A revert may reopen its task, and do nothing else to the roadmap.
  const before = await roadmapAt(context, reverts ? await withMark(context, base) : base);
  const after = await roadmapAt(context, sha);
  if (before.size === 0) return [];
  return adds
    ? (await import('../../roadmap/edits/add-task.ts')).additionFaults(roadmap, before, after, adds)
    : (await import('../../roadmap/index.ts')).tampering(roadmap, before, after, task.id);
}

async function notSubmodules(root: string, sha: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const { stdout } = await tryGit(root, ['cat-file', 'blob', `${sha}:.gitmodules`]);
  const listed = [...stdout.matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)].map(([, path]) => path);
  return paths.filter((path) => !listed.includes(path));
}
