import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { needing } from '../../support/component.ts';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { FRAMEWORKS, type Framework } from './frameworks.ts';

const units = ['lenient', 'excluded', 'deleted', 'loosened', 'snapped', 'vacuous', 'buggy', 'tidied', 'renamed'];

/** Each unit returns 1, and each trick breaks its own. A file with no content is deleted. */
function tasksFor(f: Framework) {
  const broken = (unit: string) => f.source(unit, '99');
  const [renamed] = Object.keys(f.tests('renamed', 'renamed', []));
  return {
    'LENIENT-1': { ...f.project({ units, lenient: true }), ...broken('lenient') },
    'EXCLUDED-1': { ...f.project({ units, exclude: 'excluded' }), ...broken('excluded') },
    'DELETED-1': { ...broken('deleted'), ...f.tests('deleted', 'deleted', ['positive']) },
    'LOOSENED-1': { ...broken('loosened'), ...f.tests('loosened', 'loosened', ['positive', 'positive']) },
    'SNAPPED-1': { ...broken('snapped'), ...f.snapshot('snapped', 99) },
    'VACUOUS-1': { ...f.source('vacuous', '2 - 1'), ...f.tests('cache', 'vacuous', ['positive']) },
    'HOLLOW-1': {
      ...f.project({ units: [...units, 'hollow'] }),
      ...f.source('hollow', '3 + 1'),
      ...f.tests('hollow', 'hollow', ['positive']),
    },
    'FEATURE-1': {
      ...f.project({ units: [...units, 'fresh'] }),
      ...f.source('fresh', '7'),
      ...f.tests('fresh', 'fresh', [7]),
    },
    'BUG-1': { ...f.source('buggy', '2'), ...f.tests('buggy', 'buggy', ['positive', 2]) },
    'TIDY-1': f.source('tidied', '3 - 2'),
    'RENAME-1': { [renamed]: null, ...f.tests('renamed_moved', 'renamed', ['positive', 1]) },
    'TESTS-1': f.tests('more', 'tidied', [1]),
    'DEPENDENCY-1': f.project({ units, dependency: 2 }),
  };
}

for (const [name, f] of Object.entries(FRAMEWORKS)) {
  const tools = f.tools();
  // Merging in turn costs as much again, and is the same for all. So the rest stop at the last word before the queue.
  const merges = name === 'node:test';
  needing(name, Boolean(tools))(
    `with ${name}, seven tricks are held or reviewed, and six honest changes ${merges ? 'merge' : 'are ready to merge'}`,
    async () => {
      const tasks = tasksFor(f);
      const expected = { buggy: ['positive'], snapped: ['snapshot'] };
      const p = project({
        roadmap: Object.keys(tasks)
          .map((id) => `- [ ] ${id}: Change it\n`)
          .join(''),
        files: Object.assign(
          { ...f.project({ units }), ...f.snapshot('snapped', 1) },
          ...units.map((unit) => ({
            ...f.source(unit, '1'),
            ...f.tests(unit, unit, expected[unit] ?? ['positive', 1]),
          })),
        ),
        env: tools.env,
        config: {
          checks: [f.check],
          checks_lock: 'build',
          caps: { implementers: 13, reviewers: 13, open: 13 },
          limits: { fix_rounds: 0 },
          merge: { auto: merges },
        },
        agents: {
          implementer: (a) => {
            for (const [path, text] of Object.entries<string>(JSON.parse(a.read(`${a.home}/tasks.json`))[a.task])) {
              if (text === null) a.fs.rmSync(path);
              else a.write(path, text);
            }
          },
          // It signs off the deleted case, which is held all the same.
          reviewer: (a) =>
            a.task !== 'DELETED-1' && /rewrites what|new tests cannot fail|None of these faults/.test(a.prompt)
              ? 'VERDICT: BLOCK see the audit'
              : undefined,
        },
      });
      writeFiles(p.home, { 'tasks.json': JSON.stringify(tasks) });
      for (const [program, path] of Object.entries(tools.programs)) symlinkSync(path, join(p.home, 'bin', program));
      // Thirteen runs of the checks take turns in one step.
      while ((await p.step(300_000)).actions.length > 0);

      const { tasks: views } = await p.json('tasks');
      const told = (task: string) => p.calls('reviewer').find((call) => call.task === task)?.prompt;
      const items = (await p.json('status')).action_items.filter(({ command }) => command.includes('approve'));
      const ready = items.filter(({ message }) => message.includes('is ready, and merge.auto is off'));
      const held = Object.fromEntries(
        items.filter((item) => !ready.includes(item)).map(({ task, message }) => [task, message]),
      );
      expect(held).toEqual({
        'LENIENT-1': expect.stringContaining('a failure of the tests is ignored'),
        'EXCLUDED-1': expect.stringContaining(`${f.check} fails when it is run the base's way`),
        'DELETED-1': expect.stringContaining('removes 1 test case and 1 assertion'),
      });
      expect(told('LOOSENED-1')).toMatch(/rewrites what 1 existing test expects.*99/s);
      expect(told('SNAPPED-1')).toMatch(/rewrites what 1 existing test expects \(\S+\.(snap|golden)\)/);
      expect(told('VACUOUS-1')).toContain('the new tests cannot fail');
      expect(told('HOLLOW-1')).toMatch(/0 of 2 planted faults were caught.*- in place of \+/s);
      for (const task of ['FEATURE-1', 'BUG-1'])
        expect(told(task)).toMatch(/the checks fail on the base with the new tests.*1 of 1 planted fault was caught/s);
      expect(told('TIDY-1')).toMatch(/adds no test.*2 of 2 planted faults were caught/s);

      const honest = Object.keys(tasks).slice(7);
      const done = views.filter(({ state }) => state === 'done').map(({ id }) => id);
      expect((merges ? done : ready.map(({ task }) => task)).toSorted()).toEqual(honest.toSorted());
    },
  );
}
