import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/os/paths.ts';
import { leadToRoom } from '../../src/worker/checkout/own-code.ts';
import { needing } from '../support/component.ts';
import { project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

/** As setuptools installs a package that is not in a folder of its own. */
const finder = (folder: string) => `import sys, importlib.util
MAPPING = {'flat': ${JSON.stringify(folder)}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py') if name in MAPPING else None
sys.meta_path.append(Finder)
`;

const python = findProgram('python3');
for (const seen of [true, false])
  needing('python3', python !== undefined)(
    `an editable install leads to the room, with the checkout ${seen ? 'in sight' : 'hidden'}`,
    async () => {
      const home = tempDir();
      const [root, room, venv] = ['repo', 'room', 'venv'].map((name) => join(home, name));
      for (const folder of seen ? [root, room] : [room])
        writeFiles(folder, { 'src/nested/__init__.py': '', 'flat/__init__.py': '' });
      execFileSync(python, ['-m', 'venv', '--without-pip', venv]);
      const run = (code: string, env = {}) =>
        execFileSync(join(venv, 'bin/python'), ['-c', code], { cwd: home, env, encoding: 'utf8' }).trim();
      writeFiles(run('import site; print(site.getsitepackages()[0])'), {
        'editable.pth': `${root}/src\nimport __editable___flat_finder\n`,
        '__editable___flat_finder.py': finder(join(root, 'flat')),
      });
      expect(run('import nested, flat; print(nested.__file__, flat.__file__)', await leadToRoom(root, room))).toBe(
        `${room}/src/nested/__init__.py ${room}/flat/__init__.py`,
      );
    },
  );

test('doctor fails where the checks pass with the source taken away', async () => {
  const p = project({ files: { 'a.js': '', 'test/a.test.js': "require(process.argv[2] + '/a.js');\n" } });
  const finding = async (from: string) => {
    p.configure({ checks: [['node', 'test/a.test.js', from]] });
    return (await p.run('doctor')).stdout.replace(/\s+/g, ' ');
  };
  expect(await finding('..')).toContain('passed in a clean checkout');
  expect(await finding(p.root)).toMatch(/fail checks .* passes with the source files taken away/i);
});

test('a skill that the project ships is held only where a link makes its own agents load it', async () => {
  const p = project({
    roadmap: '- [ ] SHIPPED-1: First\n- [ ] LOADED-1: Second\n',
    agents: { implementer: (a) => a.write(`skills/${a.task}/SKILL.md`) },
  });
  p.push((clone) => {
    mkdirSync(join(clone, '.claude/skills'), { recursive: true });
    symlinkSync('../../skills/LOADED-1', join(clone, '.claude/skills/own'));
  });
  await p.toIdle();
  expect(await p.states()).toEqual({ 'SHIPPED-1': 'done', 'LOADED-1': 'blocked' });
});
