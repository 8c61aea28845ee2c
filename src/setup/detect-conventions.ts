import { join } from 'node:path';
import type { CommitConfig } from '../config/commit.ts';
import { tryGit } from '../git/git.ts';
import { hasUsualType, parseSubject } from '../model/message/subject.ts';
import { readIfPresent } from '../os/files.ts';

const COMMITS_READ = 50;

/** The settings of tools that read conventional commits. */
const CONVENTIONAL_FILES =
  /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+|\.releaserc(\.\w+)?|release-please-config\.json|cog\.toml|\.cz\.(toml|json|yaml)|\.github\/semantic\.ya?ml)$/;
/** Where hooks and CI name the tools that they run. */
const RULES =
  /^(package\.json|\.husky\/commit-msg|\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml|\.(github|gitea|forgejo)\/workflows\/[^/]+)$/;
const CONVENTIONAL_TOOLS =
  /commitlint|semantic-pull-request|conventional-pre-commit|commitizen|release-please|semantic-release/;

/** How the repository's commits look, by its tools and by what most people's recent commits do. */
export async function detectConventions(root: string, files: string[]): Promise<Omit<CommitConfig, 'title'>> {
  const format = '--format=%an%n%s%n%(trailers:key=Signed-off-by)';
  const [log, signsOff, ...rules] = await Promise.all([
    tryGit(root, ['log', '-z', '--no-merges', `--max-count=${COMMITS_READ}`, format]).then(({ stdout }) => stdout),
    tryGit(root, ['config', '--type=bool', 'format.signOff']).then(({ stdout }) => stdout),
    ...files.filter((file) => RULES.test(file)).map((file) => readIfPresent(join(root, file))),
  ]);
  // Dependabot signs off and writes "build(deps):" whatever the people around it do.
  const commits = log
    .split('\0')
    .map((entry) => entry.split('\n'))
    .filter(([author]) => author && !author.endsWith('[bot]'));
  const mostly = (test: (commit: string[]) => boolean): boolean => commits.filter(test).length > commits.length / 2;
  const conventional =
    files.some((file) => CONVENTIONAL_FILES.test(file)) ||
    CONVENTIONAL_TOOLS.test(rules.join('\n')) ||
    mostly(([, subject = '']) => hasUsualType(subject));
  const unusual = commits.flatMap(([, subject = '']) =>
    hasUsualType(subject) ? [] : (parseSubject(subject)?.type ?? []),
  );
  // Once may have been a slip.
  const extra = [...new Set(unusual.filter((type, index) => unusual.indexOf(type) < index))];
  return {
    ...(conventional && extra.length > 0 && { extra_types: extra }),
    style: conventional ? 'conventional' : 'plain',
    sign_off:
      signsOff.trim() === 'true' ||
      files.some((file) => /^(\.github\/dco\.ya?ml|DCO(\.\w+)?)$/.test(file)) ||
      mostly(([, , trailer]) => Boolean(trailer)),
  };
}
