import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { gitList } from '../git/git.ts';
import { readIfPresent, readJsonIfWhole } from '../os/files.ts';
import { readRoadmap } from '../roadmap/index.ts';
import { roadmapFilesIn } from '../store/roadmap-files.ts';

export interface Commands {
  setup: string[];
  checks: string[];
}

/** Where roadmaps are usually kept, the likeliest first. The match is the path to configure. */
const ROADMAP_PLACES = [
  /^(docs\/)?roadmap\.md$/i,
  /^(.*\/)?next.?stage.?report[^/]*\.md$/i,
  /^\.taskmaster\/tasks\/tasks\.json$/,
  /^\.?backlog\/tasks(?=\/)/,
  /^\.kiro\/specs(?=\/.*tasks\.md$)/,
  /^openspec\/changes(?=\/.*tasks\.md$)/,
  /^specs(?=\/[^/]+\/tasks\.md$)/,
  /^(scripts\/ralph\/)?prd\.json$/,
  /^(docs\/)?(plan|implementation.plan|todo|tasks|backlog)\.md$/i,
  /^(docs\/)?briefs(?=\/)/,
];

const INSTALLS: Array<[lockFile: string, manager: string, install: string]> = [
  ['pnpm-lock.yaml', 'pnpm', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun run', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm', 'npm ci'],
];

const windows = process.platform === 'win32';
const TEST_COMMANDS: Array<[file: string, says: RegExp, command: string]> = [
  ['Makefile', /^test\s*:/m, 'make test'],
  ['Cargo.toml', /^/, 'cargo test'],
  ['go.mod', /^/, 'go test ./...'],
  ['uv.lock', /name = "pytest"/, 'uv run pytest'],
  ['pyproject.toml', /pytest/, 'pytest'],
  ['pytest.ini', /^/, 'pytest'],
  ['gradlew', /^/, windows ? 'gradlew test' : './gradlew test'],
  ['pom.xml', /^/, 'mvn --batch-mode test'],
  ['mix.exs', /^/, 'mix test'],
  ['.rspec', /^/, 'bundle exec rspec'],
  ['Makefile', /^check\s*:/m, 'make check'],
];

/** The likeliest roadmap that has tasks in it. */
export async function detectRoadmap(root: string): Promise<{ path: string; open: number } | undefined> {
  const files = await gitList(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const path of new Set(ROADMAP_PLACES.flatMap((place) => files.flatMap((file) => place.exec(file)?.[0] ?? [])))) {
    const tasks = await roadmapFilesIn(root, [{ path }])
      .then(async (found) => (await readRoadmap([{ path }], found)).tasks)
      .catch(() => []);
    if (tasks.length > 0) return { path, open: tasks.filter(({ status }) => status === 'open').length };
  }
  return undefined;
}

export async function detectCommands(root: string): Promise<Commands> {
  const manifest = await readJsonIfWhole<Record<string, Record<string, string> | undefined>>(
    join(root, 'package.json'),
  );
  const script = manifest?.scripts?.test;
  if (script && !script.includes('no test specified')) {
    const [, manager = 'npm', install] = INSTALLS.find(([lockFile]) => existsSync(join(root, lockFile))) ?? [];
    const unlocked = (manifest?.dependencies ?? manifest?.devDependencies) ? ['npm install --no-package-lock'] : [];
    return { setup: install ? [install] : unlocked, checks: [`${manager} test`] };
  }
  for (const [file, says, command] of TEST_COMMANDS) {
    const text = await readIfPresent(join(root, file));
    if (text !== undefined && says.test(text)) return { setup: [], checks: [command] };
  }
  return { setup: [], checks: [] };
}

/** Whether the repository has a CI service's settings in it. */
export function detectCi(root: string): boolean {
  const folders = ['.github/workflows', '.gitea/workflows', '.forgejo/workflows', '.circleci', '.buildkite'];
  const files = ['.woodpecker', '.woodpecker.yml', '.drone.yml', '.travis.yml', 'azure-pipelines.yml', 'Jenkinsfile'];
  return [...folders, ...files].some((path) => existsSync(join(root, path)));
}
