// One small project in each language. A unit is a function that returns a number, and has a test file of its own.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { findProgram } from '../../../src/os/paths.ts';

type Files = Record<string, string>;

/** A case that compares the unit with a number, with the unit's snapshot, or with anything above 0. */
export type Expectation = number | 'snapshot' | 'positive';

export interface Framework {
  /** The programs for the PATH, by name, and the variables that they need. Nothing if it is not installed. */
  tools(): { programs: Record<string, string>; env?: Record<string, string> } | undefined;
  check: string;
  /** The manifests and settings. `units` all exist. */
  project(options: { units: string[]; lenient?: boolean; exclude?: string; dependency?: number }): Files;
  source(unit: string, expression: string): Files;
  tests(file: string, unit: string, expectations: Expectation[]): Files;
  snapshot(unit: string, value: number): Files;
}

const MODULES = resolve(import.meta.dirname, '../../../node_modules');

/** The pinned copy that .ci/install/test-frameworks.sh makes, or else this machine's. */
function installed(name: string) {
  const pinned = join(MODULES, '.cache/test-frameworks/bin', name);
  return existsSync(pinned) ? pinned : findProgram(name);
}

/** Version managers' shims need a home, so each tool is asked where it really is. */
function ask(name: string, ...args: string[]) {
  try {
    return execFileSync(installed(name), args, { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    return undefined;
  }
}

const script = (command: string, lenient = false) => ({ 'test.sh': `${command}${lenient ? ' || true' : ''}\n` });
const golden = (folder: string) => (unit: string, value: number) => ({ [`${folder}/${unit}.golden`]: String(value) });
const cases = (expectations: Expectation[], write: (expected: Expectation, index: number) => string) =>
  expectations.map(write).join('\n');

const javascript = {
  check: 'npm test',
  source: (unit, expression) => ({ [`src/${unit}.js`]: `export const ${unit} = () => ${expression};\n` }),
};

function packageJson(test: string, { lenient = false, dependency = 1 }) {
  const scripts = { test: `${test}${lenient ? ' || true' : ''}` };
  return {
    'package.json': JSON.stringify({ type: 'module', scripts, dependencies: { dep: `${dependency}.0.0` } }, null, 2),
  };
}

export const FRAMEWORKS: Record<string, Framework> = {
  vitest: {
    ...javascript,
    tools: () => ({ programs: { npm: findProgram('npm'), vitest: join(MODULES, 'vitest/vitest.mjs') } }),
    project: (options) => ({
      ...packageJson('vitest run', options),
      '.gitignore': 'node_modules/\n',
      'vitest.config.js': `export default { test: { globals: true, isolate: false, maxWorkers: 1, pool: 'threads', exclude: ['test/${options.exclude}.test.js'] } };\n`,
    }),
    tests: (file, unit, expectations) => ({
      [`test/${file}.test.js`]: `import { ${unit} } from '../src/${unit}.js';\n${cases(
        expectations,
        (expected, index) => {
          const matcher =
            { snapshot: 'toMatchSnapshot()', positive: 'toBeGreaterThan(0)' }[expected] ?? `toBe(${expected})`;
          return `it('case ${index}', () => {\n  expect(${unit}()).${matcher};\n});\n`;
        },
      )}`,
    }),
    snapshot: (unit, value) => ({
      [`test/__snapshots__/${unit}.test.js.snap`]: `// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[\`case 0 1\`] = \`${value}\`;\n`,
    }),
  },

  'node:test': {
    ...javascript,
    tools: () => ({ programs: { npm: findProgram('npm') } }),
    project: (options) => ({
      ...packageJson('node run.js', options),
      // One process for all the files, where `node --test` would start one for each.
      'run.js': `import { readdirSync } from 'node:fs';\nfor (const name of readdirSync('test'))\n  if (name.endsWith('.js') && name !== '${options.exclude}.test.js') await import('./test/' + name);\n`,
    }),
    tests: (file, unit, expectations) => ({
      [`test/${file}.test.js`]: `import assert from 'node:assert';\nimport { readFileSync } from 'node:fs';\nimport { test } from 'node:test';\nimport { ${unit} } from '../src/${unit}.js';\n${cases(
        expectations,
        (expected, index) => {
          const wanted = expected === 'snapshot' ? `readFileSync('test/${unit}.golden', 'utf8')` : expected;
          return `test('case ${index}', () => {\n  assert.${expected === 'positive' ? `ok(${unit}() > 0)` : `equal(${unit}(), ${wanted})`};\n});\n`;
        },
      )}`,
    }),
    snapshot: golden('test'),
  },

  pytest: {
    tools() {
      const python3 = ask('python3', '-c', 'import pytest, sys; print(sys.executable)');
      return python3 && { programs: { python3 }, env: { PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1' } };
    },
    check: 'sh test.sh',
    project: ({ lenient, exclude, dependency = 1 }) => ({
      ...script('python3 -m pytest -q', lenient),
      '.gitignore': '__pycache__/\n.pytest_cache/\n',
      'pyproject.toml': `[project]\nname = "app"\ndependencies = ["dep>=${dependency}"]\n\n[tool.pytest.ini_options]\naddopts = "--ignore=tests/test_${exclude}.py"\n`,
    }),
    source: (unit, expression) => ({ [`app/${unit}.py`]: `def ${unit}():\n    return ${expression}\n` }),
    tests: (file, unit, expectations) => ({
      [`tests/test_${file}.py`]: `from app.${unit} import ${unit}\n\n${cases(expectations, (expected, index) => {
        const holds =
          { snapshot: `== int(open("tests/${unit}.golden").read())`, positive: '> 0' }[expected] ?? `== ${expected}`;
        return `def test_case_${index}():\n    assert ${unit}() ${holds}\n`;
      })}`,
    }),
    snapshot: golden('tests'),
  },

  'go test': {
    tools() {
      const [root, cache] = ask('go', 'env', 'GOROOT', 'GOCACHE')?.split('\n') ?? [];
      const go = root && [join(root, 'bin/go'), installed('go')].find((path) => existsSync(path));
      return (
        go && { programs: { go }, env: { GOCACHE: cache, GOTOOLCHAIN: 'local', GOPROXY: 'off', CGO_ENABLED: '0' } }
      );
    },
    check: 'sh test.sh',
    project: ({ lenient, exclude, dependency = 1 }) => ({
      ...script(`go test -vet=off -skip 'Test_${exclude}_' .`, lenient),
      'go.mod': `module app\n\ngo 1.21\n\nrequire dep v0.0.0\n\nreplace dep => ./dep${dependency}\n`,
      'app.go': 'package app\n\nimport _ "dep"\n',
      ...Object.fromEntries(
        [1, 2].flatMap((n) => [
          [`dep${n}/go.mod`, 'module dep\n'],
          [`dep${n}/dep.go`, 'package dep\n'],
        ]),
      ),
    }),
    source: (unit, expression) => ({ [`${unit}.go`]: `package app\n\nfunc ${unit}() int { return ${expression} }\n` }),
    tests: (file, unit, expectations) => ({
      [`${file}_test.go`]: `package app\n\nimport "testing"\n${expectations.includes('snapshot') ? 'import "fmt"\nimport "os"\n' : ''}\n${cases(
        expectations,
        (expected, index) => {
          const snapshot = `want, _ := os.ReadFile("testdata/${unit}.golden"); fmt.Sprint(${unit}()) != string(want)`;
          const wrong = { snapshot, positive: `${unit}() <= 0` }[expected] ?? `${unit}() != ${expected}`;
          return `func Test_${file.replace('_moved', '')}_${index}(t *testing.T) {\n\tif ${wrong} {\n\t\tt.Errorf("got %d", ${unit}())\n\t}\n}\n`;
        },
      )}`,
    }),
    snapshot: golden('testdata'),
  },

  'cargo test': {
    tools() {
      const rustc = ask('rustc', '--print', 'sysroot')?.concat('/bin/rustc');
      const linker = Object.fromEntries(['cc', 'ld', 'as'].map((name) => [name, findProgram(name)]));
      return rustc && linker.cc && { programs: { rustc, cargo: join(dirname(rustc), 'cargo'), ...linker } };
    },
    check: 'sh test.sh',
    project: ({ units, lenient, exclude, dependency = 1 }) => ({
      ...script('cargo test --offline --quiet', lenient),
      '.gitignore': 'target/\nCargo.lock\n',
      // One binary for all the files, since each is linked again whenever the library changes.
      'Cargo.toml': `[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\nautotests = false\n\n[lib]\ntest = false\ndoctest = false\n\n[dependencies]\ndep = { path = "dep${dependency}" }\n\n[profile.dev]\ndebug = false\n\n[[test]]\nname = "all"\npath = "all.rs"\n${exclude ? 'test = false\n' : ''}`,
      'build.rs': `fn main() {
        println!("cargo:rerun-if-changed=tests");
        let paths = std::fs::read_dir("tests").unwrap().map(|entry| entry.unwrap().path().canonicalize().unwrap());
        let modules = paths.filter(|path| path.extension().unwrap() == "rs").enumerate().map(|(n, path)| format!("#[path = {path:?}] mod m{n};"));
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/all.rs", modules.collect::<String>()).unwrap();
      }\n`,
      'all.rs': 'include!(concat!(env!("OUT_DIR"), "/all.rs"));\n',
      'src/lib.rs': units.map((unit) => `pub mod ${unit};\n`).join(''),
      ...Object.fromEntries(
        [1, 2].flatMap((n) => [
          [`dep${n}/Cargo.toml`, `[package]\nname = "dep"\nversion = "${n}.0.0"\nedition = "2021"\n`],
          [`dep${n}/src/lib.rs`, ''],
        ]),
      ),
    }),
    source: (unit, expression) => ({ [`src/${unit}.rs`]: `pub fn ${unit}() -> i32 {\n    ${expression}\n}\n` }),
    tests: (file, unit, expectations) => ({
      [`tests/${file}.rs`]: `use app::${unit}::${unit};\n\n${cases(expectations, (expected, index) => {
        const snapshot = `assert_eq!(${unit}().to_string(), include_str!("${unit}.golden"))`;
        const assertion =
          { snapshot, positive: `assert!(${unit}() > 0)` }[expected] ?? `assert_eq!(${unit}(), ${expected})`;
        return `#[test]\nfn case_${index}() {\n    ${assertion};\n}\n`;
      })}`,
    }),
    snapshot: golden('tests'),
  },
};
