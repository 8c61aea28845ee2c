import { posix } from 'node:path';
import type { ForgeKind } from '../../config/forge.ts';
import { forgeKind } from '../../forge/registry.ts';
import { readWorkflow, runsFor } from '../../forge/workflows.ts';
import { findCheckout } from '../../git/checkout.ts';
import { listFiles, readFiles, type TreeEntry } from '../../git/tree-files.ts';
import { digest } from '../../model/digest.ts';
import {
  type CiPlan,
  GITLAB_CI,
  GITLAB_INCLUDES,
  GITLAB_PIPELINE,
  isWorkflowFile,
  OTHER_CI,
  WORKFLOW_FOLDERS,
} from '../../model/workflows.ts';
import { assignmentOf, type JobContext } from '../context.ts';

/** Reads from `sha` which workflows will run on its pull request, whose diff has `files`. */
export async function ciPlanOf(context: JobContext, sha: string, files: string[]): Promise<CiPlan> {
  const { root, spec } = context;
  const forge = forgeKind(spec.config, (await findCheckout(root)).remote);
  if (forge === 'gitlab') return pipelinePlan(await listFiles(root, sha, [GITLAB_CI, GITLAB_INCLUDES, ...OTHER_CI]));
  const entries = await listFiles(root, sha, [...WORKFLOW_FOLDERS, ...OTHER_CI]);
  const texts = await readFiles(root, readByForge(forge, entries));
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

/** A pipeline's rules are not read, so it may not run. */
function pipelinePlan(entries: TreeEntry[]): CiPlan {
  const promised = entries.some(({ path }) => path === GITLAB_CI);
  const workflows = [{ names: [GITLAB_PIPELINE], jobs: [], promised }];
  return { key: digest(entries.map(({ blob }) => blob)), workflows, others: true, leftOut: false };
}

/** GitHub reads its own folder. Gitea reads the first that has a workflow in it. */
function readByForge(forge: ForgeKind, entries: TreeEntry[]): TreeEntry[] {
  const within = (folder: string): TreeEntry[] =>
    entries.filter(({ path }) => isWorkflowFile(path) && posix.dirname(path) === folder);
  const folders = forge === 'github' ? ['.github/workflows'] : WORKFLOW_FOLDERS;
  return folders.map(within).find((found) => found.length > 0) ?? [];
}
