import { join } from 'node:path';
import { git, gitList, tryGit } from '../../git/git.ts';
import { isLfsSetUp, tracksWithLfs } from '../../git/lfs.ts';
import { trySigning } from '../../git/signing.ts';
import { messageOf } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { oneLine } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';
import { withTempFolder } from '../../os/files.ts';
import { type DoctorContext, fail, ok, warn } from './check.ts';

const FILTER_TIMEOUT = 30 * SECOND;

/** Signs a throwaway commit as a job would. Silent where the owner does not sign. */
export async function checkSigning({ root }: DoctorContext): Promise<Finding[]> {
  try {
    return (await trySigning(root)) ? [ok('signing', 'commits are signed, and no passphrase is asked for')] : [];
  } catch (error) {
    return [fail('signing', `${messageOf(error)}.`)];
  }
}

/** Silent where the base keeps nothing in Git LFS. */
export async function checkLfs({ root, view }: DoctorContext): Promise<Finding[]> {
  if (!view || !(await tracksWithLfs(root, view.world.git.tip))) return [];
  const problem = (cause: string, remedy: string): Finding[] => [
    fail('lfs', `.gitattributes keeps files in Git LFS, but ${cause}. ${remedy}`),
  ];
  if ((await tryGit(root, ['lfs', 'version'])).code !== 0)
    return problem('git-lfs is not on PATH', 'Install it, then run: git lfs install');
  if (!(await isLfsSetUp(root)))
    return problem('git is not set up for it, and would commit them whole', 'Run: git lfs install');
  try {
    await git(root, ['lfs', 'clean'], { input: 'doctor\n' });
    return [ok('lfs', 'Git LFS works, and its files are uploaded before each push')];
  } catch (error) {
    return problem(oneLine(messageOf(error)), 'See what `git lfs env` says.');
  }
}

/** Takes one file of the base through each filter that its attributes name, both ways. LFS has a check of its own. */
export async function checkFilters({ root, view }: DoctorContext): Promise<Finding[]> {
  if (!view) return [];
  const { tip } = view.world.git;
  const findings: Finding[] = [];
  for (const [name, path] of await filteredFiles(root, tip))
    if (name !== 'lfs') findings.push(await tryFilter(root, tip, name, path));
  return findings;
}

async function tryFilter(root: string, tip: string, name: string, path: string): Promise<Finding> {
  const check = `filter ${name}`;
  const settings = await gitList(root, ['config', '-z', '--list', '--name-only']);
  if (!['clean', 'smudge', 'process'].some((key) => settings.includes(`filter.${name}.${key}`)))
    return warn(
      check,
      `.gitattributes names it for ${path}, but git has none here, so such files are committed as they are written. Set it up in this checkout`,
    );
  const timeout = FILTER_TIMEOUT;
  const smudged = await tryGit(root, ['cat-file', '--filters', `${tip}:${path}`], { timeout });
  const cleaned = await tryGit(root, ['hash-object', '--stdin', '--path', path], { timeout, input: smudged.bytes });
  // Unless a filter is required, git only mentions its failure, and goes on without it.
  const failed = [smudged, cleaned].find(({ code, stderr }) => code !== 0 || /^error: /m.test(stderr));
  if (!failed) return ok(check, `it works on ${path}`);
  return fail(
    check,
    `it fails on ${path}: ${oneLine(failed.stderr, 300)}. Install its program, or mend filter.${name} in git's config`,
  );
}

/** One file for each filter. */
async function filteredFiles(root: string, tip: string): Promise<Map<string, string>> {
  return withTempFolder('index', async (folder) => {
    // Before 2.40, git reads a commit's attributes only from an index.
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await git(root, ['read-tree', tip], { env });
    const input = (await tryGit(root, ['ls-files', '-z'], { env })).bytes;
    const listing = await git(root, ['check-attr', '--cached', '--stdin', '-z', 'filter'], { env, input });
    const named = [...listing.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)].map(
      ([, path = '', name = '']) => [name, path] as const,
    );
    return new Map(named.filter(([name]) => !['unspecified', 'unset', 'set', ''].includes(name)));
  });
}
