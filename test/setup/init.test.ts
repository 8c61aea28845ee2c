import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { detectAgents } from '../../src/setup/detect-agents.ts';
import { detectCommands } from '../../src/setup/detect-commands.ts';
import { parseConfig } from '../../src/store/config/config-file.ts';
import { type Options, project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

const PACKAGE = { 'package.json': '{"scripts":{"test":"node check.mjs"}}', 'package-lock.json': '{}' };

/** A repository with no config, and stand-ins on its PATH that leave a trace if they are ever run. */
function unconfigured(programs: string[], options: Options = {}) {
  const p = project(options);
  rmSync(join(p.root, '.orchestrator'), { recursive: true });
  for (const name of programs) {
    const file = process.platform === 'win32' ? `bin/${name}.cmd` : `bin/${name}`;
    writeFiles(p.home, { [file]: `#!/bin/sh\necho > "${join(p.home, 'ran')}"\n` });
    chmodSync(join(p.home, file), 0o755);
  }
  return { ...p, text: () => readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8') };
}

test('with one family it picks two models, runs neither, and writes a config that works', async () => {
  const p = unconfigured(['claude'], { files: PACKAGE });
  const { code, stdout } = await p.run('init');
  expect(code).toBe(0);
  expect(stdout).toMatch(/Merging is automatic[^]*orchestrator check-plan[^]*Next: orchestrator doctor/);
  expect(parseConfig(p.text())).toMatchObject({
    base: 'main',
    setup: ['npm ci'],
    checks: ['npm test'],
    review: { independence: 'model' },
    harnesses: { drafter: { model: 'sonnet' }, second: { model: 'opus' } },
  });
  expect(existsSync(join(p.home, 'ran'))).toBe(false);
  expect(JSON.parse(readFileSync(join(p.root, '.orchestrator/config.schema.json'), 'utf8'))).toHaveProperty(
    'properties.roadmap',
  );

  const before = p.text();
  expect(await p.run('init')).toMatchObject({ code: 2, stderr: expect.stringContaining('already exists') });
  expect(p.text()).toBe(before);
});

test('with two families, the second reviews; a hosted remote, its CI and another roadmap are found', async () => {
  const p = unconfigured(['claude', 'codex'], {
    roadmap: 'No tasks here.\n',
    files: { 'specs/001-a/tasks.md': '- [ ] T001 [P] Start\n', '.github/workflows/ci.yml': '' },
  });
  p.git('remote', 'set-head', 'origin', 'main');
  p.git('remote', 'set-url', 'origin', 'https://me:hunter2@github.com/o/r.git');
  const { stdout } = await p.run('init');
  expect(stdout).toContain('https://github.com/o/r.git (github forge)');
  expect(stdout).not.toMatch(/hunter2|Still to fill in/);
  const config = parse(p.text());
  expect(config).toMatchObject({ ci: 'auto', roadmap: ['specs'], harnesses: { second: { kind: 'codex' } } });
  expect(config.review).toBeUndefined();
});

test('with CI on a host that is not known, it asks which forge that is, and nothing runs until it is told', async () => {
  const p = unconfigured(['claude'], { files: { ...PACKAGE, '.gitea/workflows/ci.yml': '' } });
  p.git('remote', 'set-head', 'origin', 'main');
  p.git('remote', 'set-url', 'origin', 'http://127.0.0.1:1/o/r.git');
  expect((await p.run('init')).stdout).toMatch(/Still to fill in\n {2}- forge: this repository has CI, but/);
  expect(() => parseConfig(p.text())).toThrow(/forge\.kind.*github/s);
  expect(parseConfig(p.text().replace('kind: unknown', 'kind: local')).base).toBeUndefined();
});

const [GEMINI, QWEN, COPILOT] = ['gemini', 'qwen', 'copilot'].map((name) => `kind: acp, command: [${name}, --acp]`);

test.each([
  [['claude', 'gemini'], 'kind: claude, model: sonnet', GEMINI, false],
  [['claude', 'opencode', 'copilot'], 'kind: claude, model: sonnet', `${COPILOT}, model: gpt`, false],
  [['codex', 'qwen'], 'kind: codex', QWEN, false],
  [['codex', 'copilot'], 'kind: codex', `${COPILOT}, model: sonnet`, false],
  [['opencode', 'qwen', 'gemini'], QWEN, GEMINI, false],
  [['claude', 'copilot', 'gemini'], 'kind: claude, model: sonnet', `${COPILOT}, model: gpt`, false],
  [['copilot'], `${COPILOT}, model: sonnet`, `${COPILOT}, model: gpt`, false],
  [['omp', 'gemini'], `${GEMINI}, model: pro`, `${GEMINI}, model: flash`, true],
])('with %j, the pair is sound as it is', (found, drafter, second, oneFamily) => {
  expect(detectAgents((name) => found.includes(name))).toEqual({ found, drafter, second, oneFamily });
  const review = oneFamily ? 'review: { independence: model }' : '';
  const harnesses = `harnesses: { a: { ${drafter} }, b: { ${second} } }`;
  const text = `roadmap: ROADMAP.md\n${harnesses}\nroles: { implementer: a, reviewer: b }\n${review}`;
  expect(parseConfig(text).roles.reviewer).toEqual(['b']);
});

test('with nothing to detect, it still writes a config and names each gap', async () => {
  const p = unconfigured([], { remote: false, roadmap: '' });
  const { code, stdout } = await p.run('init');
  expect(code).toBe(0);
  expect(stdout).toMatch(/Still to fill in\n {2}- roadmap: .*\n {2}- checks: .*\n {2}- harnesses: /);
  expect(p.text().match(/FILL IN/g)).toHaveLength(2);
  expect((await p.run('tick', '--dry-run')).stderr).toMatch(/config\.yaml:\d+: nothing would test a change/);
});

test('a lock file that git ignores is in no worktree, so nothing is installed from it', async () => {
  const manifest = '{"scripts":{"test":"x"},"devDependencies":{"a":"1"}}';
  const p = unconfigured([], { files: { 'package.json': manifest, '.gitignore': 'package-lock.json' } });
  writeFiles(p.root, { 'package-lock.json': '{}' });
  await p.run('init');
  expect(parse(p.text()).setup).toEqual(['npm install --no-package-lock']);
});

const PYTEST = { 'pyproject.toml': '[tool.pytest.ini_options]\n' };

test.each([
  [{ 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\""}}' }, []],
  [
    { 'package.json': '\uFEFF{"scripts":{"test":"x"}}', 'pnpm-lock.yaml': '' },
    ['pnpm install --frozen-lockfile', 'pnpm test'],
  ],
  [{ 'package.json': '{', 'Cargo.toml': '' }, ['cargo test --workspace']],
  [{ Makefile: 'all:\r\ntest: all\r\n', 'go.mod': '' }, ['make test']],
  [{ GNUmakefile: 'test := x\ncheck:\n' }, ['make check']],
  [{ ...PYTEST, 'src/shop/cart.py': '' }, ['pytest -o pythonpath=src']],
  [{ 'requirements-dev.txt': 'pytest\n' }, ['pytest -o pythonpath=.']],
  [{ 'pytest.ini': '[pytest]\npythonpath = lib\n' }, ['pytest']],
  [{ ...PYTEST, 'poetry.lock': '' }, ['poetry install', 'poetry run pytest -o pythonpath=.']],
  [{ ...PYTEST, 'poetry.lock': '', Makefile: 'test:' }, ['poetry install', 'make test']],
  [{ ...PYTEST, 'uv.lock': 'name = "pytest"' }, ['uv run pytest']],
  [{ ...PYTEST, 'uv.lock': `{ name = "pytest", marker = "extra == 'test'" }` }, ['uv run --extra test pytest']],
  [{ 'mix.exs': '' }, ['mix deps.get', 'mix test']],
])('the setup and checks of %j', async (files, commands) => {
  const dir = tempDir();
  writeFiles(dir, files);
  const { setup, checks } = await detectCommands(dir, Object.keys(files));
  expect([...setup, ...checks]).toEqual(commands);
});

test('a plan with no tasks in it is offered as the source of a draft', async () => {
  const p = unconfigured([], { roadmap: '# An idea\n\nSell tea.\n' });
  const { stdout, stderr } = await p.run('init');
  expect(stdout + stderr).toContain('orchestrator draft --from ROADMAP.md');
});
