import { changedPaths } from '../../git/commits.ts';
import { tryGit } from '../../git/git.ts';
import type { Command } from '../../model/command.ts';

/** Commands that only fetch what manifests name. Any other may read any file, and so runs for every commit. */
const INSTALLER =
  /^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?|bundle( install)?|go mod download|cargo fetch|mix deps\.get)( --?[\w=-]+)*$/;

const MANIFEST =
  /(^|\/)([^/]*[.-]lock(\.\w+|b)?|package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|nvmrc|tool-versions)|Gemfile|[^/]*\.(gemspec|patch|tgz)|go\.(mod|sum|work)|Cargo\.toml|mix\.exs)$/;

export function isInstaller(command: Command): boolean {
  return INSTALLER.test(typeof command === 'string' ? command.trim() : command.join(' '));
}

/** Whether an installer would do the same on both commits. One that runs the project's own scripts might not. */
export async function installsTheSame(root: string, from: string, to: string): Promise<boolean> {
  const changed = await changedPaths(root, from, to).catch(() => undefined);
  if (!changed || changed.some((path) => MANIFEST.test(path))) return false;
  const scripts = String.raw`"(pre|post)?(install|prepare)"[[:space:]]*:|"(file|link|portal):`;
  const args = ['grep', '--quiet', '--text', '-E', scripts, to, '--', 'package.json', '*/package.json'];
  return (await tryGit(root, args, { env: { GIT_LITERAL_PATHSPECS: '0' } })).code === 1;
}
