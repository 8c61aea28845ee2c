// Builds the first release from git history, for the upgrade test and for benchmarks that run beside it.
import { execFileSync, execSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const RELEASE = '1f5b7cc';
const ROOT = resolve(import.meta.dirname, '..');

/** False in a shallow clone, or in a copy with no history. */
export function hasRelease() {
  try {
    execFileSync('git', ['cat-file', '-e', `${RELEASE}^{commit}`], { cwd: ROOT, stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

/** The folder of the release's sources, installed and built. It is kept for the next run. */
export function builtRelease() {
  const folder = join(ROOT, 'node_modules', '.cache', `release-${RELEASE}`);
  if (existsSync(folder)) return folder;
  const unfinished = `${folder}-${process.pid}`;
  try {
    mkdirSync(unfinished, { recursive: true });
    const env = { ...process.env, GIT_INDEX_FILE: join(unfinished, 'index') };
    execFileSync('git', ['read-tree', RELEASE], { cwd: ROOT, env });
    execFileSync('git', ['checkout-index', '--all', `--prefix=${unfinished}/`], { cwd: ROOT, env });
    execSync('npm run --silent build', { cwd: unfinished, stdio: ['ignore', 2, 2] });
    if (!existsSync(folder)) renameSync(unfinished, folder);
    return folder;
  } finally {
    rmSync(unfinished, { recursive: true, force: true });
  }
}
