import { posix } from 'node:path';
import { forgeKind } from '../../forge/registry.ts';
import { readWorkflow, runsFor } from '../../forge/workflows.ts';
import { findCheckout } from '../../git/checkout.ts';
import { listFiles, readFiles, type TreeEntry } from '../../git/tree-files.ts';
import { digest } from '../../model/digest.ts';
import { type CiPlan, isWorkflowFile, OTHER_CI, WORKFLOW_FOLDERS } from '../../model/workflows.ts';
import { assignmentOf, type JobContext } from '../context.ts';

/** Reads from `sha` which workflows will run on its pull request, whose diff has `files`. */
export async function ciPlanOf(context: JobContext, sha: string, files: string[]): Promise<CiPlan> {
  const { root, spec } = context;
  const entries = await listFiles(root, sha, [...WORKFLOW_FOLDERS, ...OTHER_CI]);
  const texts = await readFiles(root, await readByForge(context, entries));
  const workflows = [...texts].flatMap(([path, bytes]) => readWorkflow(path, Buffer.from(bytes).toString()) ?? []);
  const { remoteBranch, branch } = assignmentOf(context);
  const pull = { base: spec.base, branch: remoteBranch ?? branch };
  const runsNone = (paths?: string[]): boolean =>
    workflows.every((workflow) => runsFor(workflow, { ...pull, files: paths }) === 'never');
  return {
    key: digest(entries.map(({ blob }) => blob)),
    workflows: workflows.map((workflow) => ({
      names: workflow.names,
      jobs: workflow.jobs,
      promised: runsFor(workflow, { ...pull, files }) === 'always',
    })),
    others: entries.some(({ path }) => !WORKFLOW_FOLDERS.some((folder) => path.startsWith(folder))),
    leftOut: runsNone(files) && !runsNone(),
  };
}

/** GitHub reads its own folder. Gitea reads the first that has a workflow in it. */
async function readByForge({ root, spec }: JobContext, entries: TreeEntry[]): Promise<TreeEntry[]> {
  const within = (folder: string): TreeEntry[] =>
    entries.filter(({ path }) => isWorkflowFile(path) && posix.dirname(path) === folder);
  const first = WORKFLOW_FOLDERS.map(within).find((found) => found.length > 0) ?? [];
  if (first.every(({ path }) => path.startsWith('.github/'))) return first;
  return forgeKind(spec.config, (await findCheckout(root)).remote) === 'github' ? within('.github/workflows') : first;
}
