import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ForgeKind, HostingConfig } from '../config/forge.ts';
import { unknownHost } from '../forge/registry.ts';
import { readWorkflow, runsFor } from '../forge/workflows.ts';
import type { Remote } from '../git/remote.ts';
import { BRANCH_PREFIX } from '../model/branches.ts';
import type { Roadmap } from '../model/task.ts';
import { GITLAB_CI, isWorkflowFile, OTHER_CI, WORKFLOW_FOLDERS } from '../model/workflows.ts';
import { listIfPresent, readIfPresent } from '../os/files.ts';
import { readRoadmap } from '../roadmap/index.ts';
import { roadmapFilesIn } from '../store/roadmap-files.ts';

/** Where roadmaps are usually kept, the likeliest first. The match is the path to configure. */
const ROADMAP_PLACES = [
  /^(docs\/)?roadmap\.md$/i,
  /^(.*\/)?next.?stage.?report[^/]*\.md$/i,
  /^\.taskmaster\/tasks\/tasks\.json$/,
  /^\.?backlog\/tasks(?=\/)/,
  /^\.kiro\/specs(?=\/.*tasks\.md$)/,
  /^openspec\/changes(?=\/.*tasks\.md$)/,
  /^specs(?=\/[^/]+\/tasks\.md$)/,
  /^(scripts\/ralph\/)?prd\.json$/,
  /^feature_list\.json$/,
  /^\.cursor\/plans(?=\/[^/]+\.plan\.md$)/,
  /^\.planning\/roadmap\.md$/i,
  /^conductor\/tracks(?=\/[^/]+\/plan\.md$)/,
  /^(_bmad-output\/planning-artifacts|docs)\/epics\.md$/,
  /^(docs\/)?(plan|implementation.plan|todo|tasks|backlog)\.md$/i,
  /^(docs\/)?briefs(?=\/)/,
  /^docs\/(superpowers\/)?plans(?=\/[^/]+\.md$)/,
];

/** The likeliest roadmap that has tasks in it. */
export async function detectRoadmap(
  root: string,
  files: string[],
): Promise<{ path: string; open: number; reading?: string } | undefined> {
  for (const path of new Set(roadmapPlacesIn(files))) {
    const { tasks, reading } = await roadmapFilesIn(root, [{ path }])
      .then((found) => readRoadmap([{ path }], found))
      .catch((): Roadmap => ({ tasks: [], problems: [] }));
    if (tasks.length > 0) return { path, reading, open: tasks.filter(({ status }) => status === 'open').length };
  }
  return undefined;
}

/** The files and folders that are named like a roadmap, whether or not they can be read as one. */
export function roadmapPlacesIn(files: string[]): string[] {
  return ROADMAP_PLACES.flatMap((place) => files.flatMap((file) => place.exec(file)?.[0] ?? []));
}

/** A server that is called gitlab.example.com is one. That is only written into a new config, and never assumed. */
export function forgeByName(remote: Remote | undefined): ForgeKind | undefined {
  return unknownHost({ forge: {} }, remote)?.startsWith('gitlab.') ? 'gitlab' : undefined;
}

/** What to ask where CI would be passed by, since the remote's host is taken for plain git. */
export function forgeQuestion(
  root: string,
  config: Pick<HostingConfig, 'forge'>,
  remote: Remote | undefined,
): string | undefined {
  const others = [GITLAB_CI, 'bitbucket-pipelines.yml'];
  const host = (detectCi(root) || others.some((path) => existsSync(join(root, path)))) && unknownHost(config, remote);
  if (!host) return undefined;
  return (
    `this repository has CI, but what runs on ${host} is not known. Set forge.kind to github, gitlab or gitea for ` +
    'pull requests, or to local to push straight to the base without waiting for CI'
  );
}

/** Whether the repository has a CI service's settings in it. */
function detectCi(root: string): boolean {
  return [...WORKFLOW_FOLDERS, ...OTHER_CI].some((path) => existsSync(join(root, path)));
}

/**
 * What the repository's own files say of CI on a task's pull request.
 * `elsewhere`: it has workflows, and each is for other events or branches.
 */
export async function detectPullCi(
  root: string,
  base: string,
  forge: ForgeKind,
): Promise<'runs' | 'elsewhere' | 'none'> {
  if (OTHER_CI.some((path) => existsSync(join(root, path)))) return 'runs';
  if (forge === 'gitlab') return existsSync(join(root, GITLAB_CI)) ? 'runs' : 'none';
  const listed = await Promise.all(
    WORKFLOW_FOLDERS.map(async (folder) =>
      (await listIfPresent(join(root, folder))).map((name) => `${folder}/${name}`),
    ),
  );
  const paths = listed.flat().filter(isWorkflowFile);
  for (const path of paths) {
    const workflow = readWorkflow(path, (await readIfPresent(join(root, path))) ?? '');
    // One that cannot be read here may be one that the forge can.
    if (!workflow || runsFor(workflow, { base, branch: `${BRANCH_PREFIX}T1` }) !== 'never') return 'runs';
  }
  return paths.length > 0 ? 'elsewhere' : 'none';
}
