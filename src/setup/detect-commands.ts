import { join } from 'node:path';
import { readIfPresent } from '../os/files.ts';

export interface Commands {
  setup: string[];
  checks: string[];
}

interface Project {
  /** Git does not ignore it, so a worktree will have it. */
  has: (file: string) => boolean;
  /** The text of those files that exist. */
  read: (...files: string[]) => Promise<string>;
  files: string[];
}

const NODE_INSTALLS: Array<[lockFile: string, manager: string, install: string]> = [
  ['pnpm-lock.yaml', 'pnpm', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun run', 'bun install --frozen-lockfile'],
  ['bun.lockb', 'bun run', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm', 'npm ci'],
  ['npm-shrinkwrap.json', 'npm', 'npm ci'],
];

const PYTHON_INSTALLS: Array<[lockFile: string, manager: string, install: string]> = [
  ['poetry.lock', 'poetry', 'poetry install'],
  ['pdm.lock', 'pdm', 'pdm sync'],
  ['Pipfile.lock', 'pipenv', 'pipenv sync --dev'],
];

const OTHERS: Array<[file: string, check: string, ...setup: string[]]> = [
  // Without --workspace, a workspace's top package is tested alone.
  ['Cargo.toml', 'cargo test --workspace'],
  ['go.mod', 'go test ./...'],
  ['gradlew', process.platform === 'win32' ? 'gradlew test' : './gradlew test'],
  ['pom.xml', 'mvn --batch-mode test'],
  ['mix.exs', 'mix test', 'mix deps.get'],
  ['.rspec', 'bundle exec rspec', 'bundle install'],
];

/** What sets up and tests a fresh worktree. `files` are all that git does not ignore. */
export async function detectCommands(root: string, files: string[]): Promise<Commands> {
  const project: Project = {
    files,
    has: (file) => files.includes(file),
    read: async (...names) => (await Promise.all(names.map((name) => readIfPresent(join(root, name))))).join('\n'),
  };
  const node = await nodeCommands(project);
  if (node) return node;
  const usual = otherCommands(project) ?? (await pythonCommands(project)) ?? { setup: [], checks: [] };
  const makefile = await project.read('GNUmakefile', 'makefile', 'Makefile');
  if (/^test\s*:(?!:?=)/m.test(makefile)) return { ...usual, checks: ['make test'] };
  return usual.checks.length === 0 && /^check\s*:(?!:?=)/m.test(makefile)
    ? { setup: [], checks: ['make check'] }
    : usual;
}

async function nodeCommands({ has, read }: Project): Promise<Commands | undefined> {
  let manifest: Record<string, Record<string, unknown> | undefined> | null;
  try {
    // trim also drops a byte order mark, which npm accepts.
    manifest = JSON.parse((await read('package.json')).trim()) as typeof manifest;
  } catch {
    return undefined;
  }
  const script = manifest?.scripts?.test;
  if (typeof script !== 'string' || script === '' || script.includes('no test specified')) return undefined;
  const [, manager = 'npm', install] = NODE_INSTALLS.find(([lockFile]) => has(lockFile)) ?? [];
  const needsPackages = manifest?.dependencies ?? manifest?.devDependencies ?? manifest?.workspaces;
  const unlocked = needsPackages ? ['npm install --no-package-lock'] : [];
  return { setup: install ? [install] : unlocked, checks: [`${manager} test`] };
}

async function pythonCommands({ has, read, files }: Project): Promise<Commands | undefined> {
  const lists = files.filter((file) => /^[^/]*requirements[\w./-]*\.txt$/.test(file));
  const settings = await read('pyproject.toml', 'pytest.ini', 'setup.cfg', 'tox.ini', 'Pipfile', ...lists);
  if (!settings.includes('pytest') && !['pytest.ini', 'conftest.py', 'tests/conftest.py'].some(has)) return undefined;
  if (has('uv.lock')) {
    // uv installs the dev group unasked, and no extra.
    const extra = /name = "pytest", marker = "extra == '([\w-]+)'"/.exec(await read('uv.lock'))?.[1];
    return { setup: [], checks: [`uv run ${extra ? `--extra ${extra} ` : ''}pytest`] };
  }
  // An editable install leads to the owner's checkout, and pytest would test that in place of the change.
  const source = files.some((file) => /^src\/.*\.py$/.test(file)) && !has('src/__init__.py') ? 'src' : '.';
  const pytest = /^pythonpath\s*=/m.test(settings) ? 'pytest' : `pytest -o pythonpath=${source}`;
  const [, manager, install] = PYTHON_INSTALLS.find(([lockFile]) => has(lockFile)) ?? [];
  return install ? { setup: [install], checks: [`${manager} run ${pytest}`] } : { setup: [], checks: [pytest] };
}

function otherCommands({ has }: Project): Commands | undefined {
  const [, check, ...setup] = OTHERS.find(([file]) => has(file)) ?? [];
  return check === undefined ? undefined : { setup, checks: [check] };
}

/** The folders of build systems that know by themselves what is stale, by a file that shows the system is in use. */
const BUILD_FOLDERS: Array<[file: RegExp, ...folders: string[]]> = [
  [/^Cargo\.toml$/, 'target/'],
  [/^(settings|build)\.gradle(\.kts)?$/, '.gradle/', '**/build/'],
  [/^(CMakeLists\.txt|meson\.build)$/, 'build/'],
  [/^mix\.exs$/, '_build/'],
  [/^Package\.swift$/, '.build/'],
  [/^uv\.lock$/, '.venv/'],
];

/** What is worth keeping from one run of the checks to the next. */
export function detectBuildFolders(files: string[]): string[] {
  return BUILD_FOLDERS.flatMap(([sign, ...folders]) => (files.some((file) => sign.test(file)) ? folders : []));
}
