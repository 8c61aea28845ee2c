import { posix } from 'node:path';
import type { AuditConfig } from '../../config/audit.ts';
import { isDocument, matcher } from '../../model/path-kinds.ts';
import { anyOf } from '../../model/text/text.ts';

/**
 * What a file is to the audit.
 * - `test`: a test, a snapshot or a fixture.
 * - `setting`: all of it says how tests are run.
 * - `manifest`: it names dependencies or describes the build. Parts of it may be settings.
 */
export type FileKind = 'test' | 'setting' | 'manifest' | 'document' | 'source';

/** Names that a runner looks for. */
const TEST_NAME = anyOf(
  /[._](test|spec|e2e|e2e-spec|cy|test-d|unittest)\.(?!(json|ya?ml|toml|xml|ini|env|txt)$)\w+$/,
  /-test\.[cm]?[jt]sx?$|_tests\.(py|c|cc|cpp)$|\.(bats|feature)$/,
  /^test_.*\.(py|rb|c|cc|cpp|cxx|sh)$|^test-.*\.[cm]?js$|^tests?\.([cm]?[jt]sx?|py)$/,
  /(Tests?|[a-z]IT|TestCase)\.(java|kt|scala|groovy|cs|php|swift|cc|cpp)$/,
);
const TEST_FOLDER = /(^|\/)([Tt]ests?|spec|e2e|unittests?|__tests__|__mocks__|cypress|src\/\w+Test|[\w.]+\.Tests?)\//;
/** What tests compare with, which may be any kind of file, a document too. */
const TEST_DATA =
  /(^|\/)(test[-_]?data|__snapshots__|__fixtures__)\/|(^|\/)(tests?|spec|__tests__)\/(.*\/)?(fixtures?|snapshots|golden|expected|data)\/|\.(snap|snapshot|golden|ambr)$/;

const SETTING_NAME = anyOf(
  /^(jest|vitest|playwright|cypress|karma|ava|wdio|eslint|prettier|stylelint)\.([\w-]+\.)*(conf|config|workspace|projects|setup|shared|base|preset)(\.[\w-]+)+$/,
  /^\.(mocharc|nycrc|c8rc|taprc|eslintrc|oxlintrc|oxfmtrc|prettierrc|stylelintrc)(\.\w+)?$|^\.(eslint|prettier)ignore$/,
  /^(biome\.jsonc?|tsconfig(\.\w+)?\.json|(jasmine|jest-e2e)\.json|setupTests\.\w+|turbo\.json)$/,
  /^(\.?pytest\.(ini|toml)|tox\.ini|conftest\.py|noxfile\.py|\.coveragerc|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|pyrightconfig\.json)$/,
  /^(\.golangci\.\w+|nextest\.toml|\.?(clippy|rustfmt|tarpaulin)\.toml|\.pre-commit-config\.yaml|\.?codecov\.yml)$/,
  /^(testng\.xml|junit-platform\.properties|checkstyle\.xml|maven\.config|CTest(Config|Custom)\.cmake|\.clang-tidy)$/,
  /^(\.rspec|\.simplecov|\.rubocop(_todo)?\.yml|Rakefile|(spec|rails|test)_helper\.(rb|exs)|\.credo\.exs|coveralls\.json)$/,
);
const SETTING_PATH = /(^|\/)\.cargo\/config(\.toml)?$/;

const MANIFEST_NAME = anyOf(
  /[.-]lock(\.(json|ya?ml)|b|file)?$|^(package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|vite\.config\.\w+)$/,
  /^(pyproject\.toml|setup\.(cfg|py)|Pipfile|[\w-]*(requirements|constraints)[\w-]*\.(txt|in)|go\.(mod|sum|work)|Cargo\.toml)$/,
  /^(pom\.xml|(build|settings)\.gradle(\.kts)?|libs\.versions\.toml|CMakeLists\.txt|meson\.build|(GNUm|M|m)akefile|[Jj]ustfile)$/,
  /^(Gemfile|mix\.exs|\.gitignore|\.gitattributes)$|\.gemspec$/,
);

/** Tells files apart. `scripts` are those that the owner's commands run. */
export function fileKinds(
  audit: Pick<AuditConfig, 'tests' | 'settings'>,
  scripts: string[] = [],
): (path: string) => FileKind {
  const [listedTest, listedSetting] = [matcher(audit.tests), matcher(audit.settings)];
  return (path) => {
    const name = posix.basename(path);
    if (listedSetting(path)) return 'setting';
    if (listedTest(path) || TEST_DATA.test(path)) return 'test';
    if (isDocument(path)) return 'document';
    // `run_tests.py` runs the tests, where `test.js` is one.
    if (hasTestName(path) && !(scripts.includes(path) && name.startsWith('run'))) return 'test';
    if (SETTING_NAME.test(name) || SETTING_PATH.test(path) || scripts.includes(path)) return 'setting';
    if (MANIFEST_NAME.test(name)) return 'manifest';
    return TEST_FOLDER.test(path) && !isRustModule(path) ? 'test' : 'source';
  };
}

/** Whether it is in a programming language whose operators and comments the audit can tell apart. */
export function isCode(path: string): boolean {
  return (
    /\.([cm]?[jt]sx?|py|go|rs|java|kt|scala|cs|c|cc|cpp|cxx|cu|h|hpp|rb|php|swift|dart|exs?)$/.test(path) &&
    !/\.d\.[cm]?ts$/.test(path)
  );
}

/** Whether a file among the tests is something that they compare with, such as a snapshot. */
export function isTestData(path: string): boolean {
  return TEST_DATA.test(path) || !(isCode(path) || hasTestName(path));
}

/** Whether all of a source file is tests, as a Rust `tests.rs` is. */
export function isTestModule(path: string): boolean {
  return isRustModule(path) && /(^|\/)src\/(.*[/_])?tests?(\.rs$|\/)/.test(path);
}

export function hasTestName(path: string): boolean {
  return TEST_NAME.test(posix.basename(path)) && !isRustModule(path);
}

/** Tests under a crate's `src` are only compiled if a source file names them, so they cannot be moved to another tree. */
function isRustModule(path: string): boolean {
  return /(^|\/)src\/.*\.rs$/.test(path);
}
