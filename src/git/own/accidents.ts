import { join } from 'node:path';
import { withTempFolder } from '../../os/files.ts';
import { DIFF_TREE, git, gitFailure, tryGit } from '../git.ts';
import { gitOnFiles, type GitPath, gitPath, nulTerminated, PATHS_FROM_INPUT } from './files.ts';
import { PLACED, readNote } from './git-dir.ts';

/**
 * What is in a task's folder and is no part of its work. `prepared`: `copy` or `setup` put it there. `link`: it leads
 * out of the repository. `submodule`: it is still where the orchestrator put it, though the base has moved it since.
 */
export interface Accident extends GitPath {
  kind: 'prepared' | 'link' | 'submodule';
}

/** The accidents among the differences between two trees. */
export async function accidentsIn(
  root: string,
  folder: string,
  [before, after]: [string, string],
  isPrepared: (path: string) => Promise<boolean>,
): Promise<Accident[]> {
  const args = [...DIFF_TREE, '--raw', '--no-renames', '-z', before, after];
  const result = await tryGit(root, args);
  if (result.code !== 0) throw gitFailure(args, result);
  const accidents: Accident[] = [];
  const entries = result.bytes.toString('latin1').matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g);
  for (const [, mode, id = '', status, name = ''] of entries) {
    const file = gitPath(name);
    if (status === 'A' && (await isPrepared(file.path))) accidents.push({ ...file, kind: 'prepared' });
    else if (mode === '120000' && leadsOut(file.path, await git(root, ['cat-file', 'blob', id])))
      accidents.push({ ...file, kind: 'link' });
    else if (mode === '160000' && status === 'M' && id === (await readNote(join(folder, file.path), PLACED)))
      accidents.push({ ...file, kind: 'submodule' });
  }
  return accidents;
}

/** Whether one of these commits adds one of the paths, such as a `.env` that a later commit removes. */
export async function heldInHistory(root: string, range: string[], paths: string[]): Promise<boolean> {
  if (paths.length === 0) return false;
  const flags = [
    '--full-history',
    '--no-renames',
    '--no-follow',
    '--diff-merges=combined',
    '--diff-filter=A',
    '--no-patch',
    '--format=%H',
  ];
  return (await git(root, ['log', ...flags, ...range, '--', ...paths])) !== '';
}

/** `tree`, with these paths as they are in `before`. A folder that a link has replaced comes back whole. */
export async function without(root: string, tree: string, paths: GitPath[], before: string): Promise<string> {
  if (paths.length === 0) return git(root, ['rev-parse', `${tree}^{tree}`]);
  return withTempFolder('index', async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    const input = nulTerminated(paths);
    await gitOnFiles(root, folder, ['read-tree', tree], { env });
    await gitOnFiles(root, folder, ['update-index', '--force-remove', '-z', '--stdin'], { env, input });
    await gitOnFiles(root, folder, ['reset', '--quiet', '--no-refresh', before, ...PATHS_FROM_INPUT], { env, input });
    return (await gitOnFiles(root, folder, ['write-tree'], { env })).stdout.trim();
  });
}

/** A `..` after a name is taken to lead out, since that name may be a link too. */
function leadsOut(path: string, target: string): boolean {
  if (/^([\\/]|[a-z]:)/i.test(target)) return true;
  const parts = target.split(/[\\/]/).filter((part) => part !== '.' && part !== '');
  const climbs = parts.lastIndexOf('..') + 1;
  return (
    climbs >= path.split('/').length ||
    parts.slice(0, climbs).some((part) => part !== '..') ||
    parts.some((part) => part.toLowerCase() === '.git')
  );
}
