// Builds a release from git history, for the upgrade tests and for benchmarks that run beside it.
import { execFileSync, execSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** The commit that wrote each version of the stored formats. */
export const RELEASES = { 1: '1f5b7cc', 2: 'f2aac50' };
const LATEST = RELEASES[2];
const ROOT = resolve(import.meta.dirname, '..');

/** False in a shallow clone, or in a copy with no history. */
export function hasRelease(commit = LATEST) {
  try {
    execFileSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: ROOT, stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

/** The folder of the release's sources, installed and built. It is kept for the next run. */
export function builtRelease(commit = LATEST) {
  const folder = join(ROOT, 'node_modules', '.cache', `release-${commit}`);
  if (existsSync(folder)) return folder;
  const unfinished = `${folder}-${process.pid}`;
  try {
    mkdirSync(unfinished, { recursive: true });
    const env = { ...process.env, GIT_INDEX_FILE: join(unfinished, 'index') };
    execFileSync('git', ['read-tree', commit], { cwd: ROOT, env });
    execFileSync('git', ['checkout-index', '--all', `--prefix=${unfinished}/`], { cwd: ROOT, env });
    execSync('npm run --silent build', { cwd: unfinished, stdio: ['ignore', 2, 2] });
    if (!existsSync(folder)) renameSync(unfinished, folder);
    return folder;
  } finally {
    rmSync(unfinished, { recursive: true, force: true });
  }
}
