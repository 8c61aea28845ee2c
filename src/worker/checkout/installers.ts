import { changedPaths } from '../../git/commits.ts';
import { tryGit } from '../../git/git.ts';
import type { Command } from '../../model/command.ts';

/** Commands that only fetch what manifests name. Any other may read any file, and so runs for every commit. */
const INSTALLER =
  /^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?|bundle( install)?|go mod download|cargo fetch|mix deps\.get)( --?[\w=-]+)*$/;

const MANIFEST =
  /(^|\/)([^/]*[.-]lock(\.\w+|b)?|package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|nvmrc|tool-versions)|Gemfile|[^/]*\.(gemspec|patch|tgz)|go\.(mod|sum|work)|Cargo\.toml|mix\.exs|pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*\.txt)$/;

/** The commands that `setup` begins with and that only install. */
export function installersOf(setup: Command[]): Command[] {
  const other = setup.findIndex(
    (command) => !INSTALLER.test(typeof command === 'string' ? command.trim() : command.join(' ')),
  );
  return other < 0 ? setup : setup.slice(0, other);
}

/** Whether both commits name the same dependencies. */
export async function sameManifests(root: string, from: string, to: string): Promise<boolean> {
  const changed = from === to ? [] : await changedPaths(root, from, to).catch(() => undefined);
  return changed !== undefined && !changed.some((path) => MANIFEST.test(path));
}

/** Whether an installer runs the project's own scripts, or copies its own packages, and so may read any file. */
export async function installsOwnCode(root: string, sha: string): Promise<boolean> {
  const scripts = String.raw`"(pre|post)?(install|prepare)"[[:space:]]*:|"(file|link|portal):`;
  const args = ['grep', '--quiet', '--text', '-E', scripts, sha, '--', 'package.json', '*/package.json'];
  return (await tryGit(root, args, { env: { GIT_LITERAL_PATHSPECS: '0' } })).code !== 1;
}
