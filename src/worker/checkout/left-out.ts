import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isAgentsEmail } from '../../git/commits.ts';
import type { Committed } from '../../git/own/commit-work.ts';
import { gitList } from '../../git/git.ts';
import { editsIn, gitOnFiles, type GitPath, gitPaths, untrackedIn } from '../../git/own/files.ts';
import { lastMover, readBranches } from '../../git/own/git-dir.ts';
import { examine, parkedIn, savePatches } from '../../git/own/parked.ts';
import { isAmong, type Preparation, preparationOf, recordPreparation } from '../../git/own/preparation.ts';
import { placedSubmodules } from '../../git/own/repository.ts';
import { someOf } from '../../model/text/text.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { listedPaths } from './copy-listed.ts';
import { keepCopies, leftBehind } from './stray-files.ts';

/** Something that an agent did, and that its commit lacks. */
export interface Missing {
  /** What it is, and what to do about it. */
  words: string;
  /** The change does not go on until it is put in or given up. Of the rest, the agent is only told once. */
  holds: boolean;
}

/** Where tools put what they make. It only spares an agent a question: no check passes on an ignored file. */
const TOOL_OUTPUT =
  /(^|\/)(\.[^/]+|node_modules|target|(cmake-|_)?build([-_][^/]*)?|dist|out|obj|deps|vendor|venv|coverage|__pycache__|[^/]+\.egg-info)(\/|$)/;
const SOURCE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|php|cs|[ch](pp)?|cc|cu|sh|sql)$/;

/** Nobody has written an ignored folder that has more files than this. */
const WRITTEN_AT_MOST = 50;
const LISTED = 30;

/** Finds the work that is in the task's folder and not in the commit, and keeps a copy of it among the artifacts. */
export async function findMissing(context: JobContext, { head, accidents }: Committed): Promise<Missing[]> {
  const { root } = context;
  const { worktree, branch } = assignmentOf(context);
  const preparation = (await preparationOf(worktree)) ?? { untracked: [], ignored: [] };
  const { commits = [], branches, sources = [], links = [] } = preparation.leftOut ?? {};
  const missing: Missing[] = [];
  const saved = [...commits];
  const agents = new Map<string, string>();
  for (const [name, commit] of await readBranches(worktree))
    if (name !== branch && isAgentsEmail(await lastMover(worktree, name))) agents.set(name, commit);

  for (const parked of await parkedIn(root, worktree, head)) {
    const found = await examine(root, worktree, parked, head);
    // A person's own stash is their business, and keeps the folder from being removed.
    if (!agents.has(found.name) && !isAgentsEmail(found.by) && found.at < context.spec.job.started_at) continue;
    await mkdir(leftBehind(context), { recursive: true });
    await savePatches(root, found, join(leftBehind(context), found.commit), listedPaths(context.spec.config));
    const { name, stash } = found;
    const remedy = stash ? 'Apply it, or `git stash drop` it if it is not wanted' : 'Merge it if it is wanted';
    if (found.missing.length > 0)
      missing.push({
        words: `${stash ? name : `the branch ${name}`} has edits to ${someOf(found.missing, 10)}. ${remedy}`,
        holds: stash,
      });
    if (found.missing.length === 0 || !stash) saved.push(found.commit);
  }

  for (const { path, source, folder } of await placedSubmodules(root, worktree, head)) {
    const edited = (await editsIn(source, folder)).filter(({ kind }) => kind !== 'new').map((edit) => edit.path);
    if (edited.length > 0)
      missing.push({
        words: `the submodule ${path} has edits to ${someOf(edited)}. Commit them there, or undo them`,
        holds: true,
      });
  }

  const ignored = await newlyIgnored(context, worktree, preparation);
  const written = await sourceAmong(context, worktree, head, ignored);
  await keepCopies(context, worktree, written);
  const fresh = written.map(({ path }) => path).filter((path) => !sources.includes(path));
  if (fresh.length > 0)
    missing.push({
      words: `git ignores ${someOf(fresh, LISTED)}. If the work needs such a file, \`git add --force\` it`,
      holds: false,
    });

  const leftOut = {
    commits: saved,
    branches: { ...branches, ...Object.fromEntries(agents) },
    sources: written.map(({ path }) => path),
    ignored: ignored.slice(0, LISTED),
    links: [...new Set([...links, ...accidents.filter(({ kind }) => kind === 'link').map(({ path }) => path)])],
  };
  await recordPreparation(worktree, { ...preparation, leftOut });
  return missing;
}

/** What the last commit left out, for the next agent. It may be why the checks fail where they passed in the folder. */
export async function leftOutSection(context: JobContext): Promise<string | undefined> {
  const { sources = [], ignored = [], links = [] } = await leftOutOf(context);
  const files = [...new Set([...sources, ...ignored])];
  return [
    files.length > 0 &&
      `Git ignores these, so they are in your folder but not where the checks run: ${someOf(files, LISTED)}. \`git add --force\` one that belongs in the change.`,
    links.length > 0 && `These links led out of the repository, so they were removed: ${someOf(links, LISTED)}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The same in a sentence, for the reviewer and the pull request. */
export async function leftOutRemark(context: JobContext): Promise<string> {
  const { sources = [], links = [] } = await leftOutOf(context);
  const parts = [
    sources.length > 0 && `${someOf(sources)}, which git ignores`,
    links.length > 0 && `${someOf(links)}, which linked to outside the repository`,
  ].filter(Boolean);
  return parts.length === 0 ? '' : `Left out of this change: ${parts.join('; ')}.`;
}

async function leftOutOf(context: JobContext): Promise<NonNullable<Preparation['leftOut']>> {
  return (await preparationOf(assignmentOf(context).worktree))?.leftOut ?? {};
}

async function newlyIgnored(
  { root }: JobContext,
  worktree: string,
  { untracked, ignored }: Preparation,
): Promise<string[]> {
  const paths = (await untrackedIn(root, worktree, 'ignored')).map(({ path }) => path);
  return paths.filter((path) => !isAmong(path, [...untracked, ...ignored]));
}

/** The files that somebody may have written: code, or of a kind that the repository tracks. */
async function sourceAmong(
  { root }: JobContext,
  worktree: string,
  head: string,
  ignored: string[],
): Promise<GitPath[]> {
  const suspects = ignored.filter((path) => !TOOL_OUTPUT.test(path));
  if (suspects.length === 0) return [];
  const tracked = await gitList(root, ['ls-tree', '-r', '--name-only', '-z', head]);
  const kinds = new Set(tracked.map((path) => posix.extname(path)).filter((kind) => kind !== ''));
  const isSource = (path: string): boolean => SOURCE.test(path) || kinds.has(posix.extname(path));
  const written: GitPath[] = [];
  for (const suspect of suspects.filter((path) => path.endsWith('/') || isSource(path)).slice(0, WRITTEN_AT_MOST)) {
    const files = gitPaths((await gitOnFiles(root, worktree, ['ls-files', '--others', '-z', '--', suspect])).bytes);
    if (files.length <= WRITTEN_AT_MOST)
      written.push(...files.filter(({ path }) => isSource(path) && !TOOL_OUTPUT.test(path)));
  }
  return written;
}
