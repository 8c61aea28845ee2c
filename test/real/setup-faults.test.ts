import { chmodSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

type Project = ReturnType<typeof project>;

function install(p: Project, name: string, script: string) {
  writeFiles(p.home, { [`bin/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(p.home, 'bin', name), 0o755);
}

/** Runs until the owner is needed for this alone, mends it, and gives the command that was asked for. */
async function expectOneItem(p: Project, message: RegExp, mend: () => unknown) {
  expect((await p.toIdle()).code).toBe(3);
  const { action_items: actionItems } = await p.json('status');
  expect(actionItems).toMatchObject([{ message: expect.stringMatching(message) }]);
  expect(Object.values(await p.states())).not.toContain('blocked');
  mend();
  expect((await p.run(...actionItems[0].command.split(' ').slice(1))).code).toBe(0);
}

test('a filter, an installer and a test runner that are missing are each one action item, and cost no repair and no fixer', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    files: { '.gitattributes': '*.secret filter=vault\n', 'a.secret': 'text' },
    config: { setup: ['installer --frozen'], checks: [['tester']] },
  });
  for (const key of ['smudge unlock', 'clean cat', 'required true'])
    p.git('config', ...`filter.vault.${key}`.split(' '));

  await expectOneItem(p, /cannot check out main.*unlock/, () => install(p, 'unlock', 'cat'));
  await expectOneItem(p, /installer is not on PATH/, () => install(p, 'installer', 'true'));
  expect(p.calls()).toEqual([]);
  expect((await p.run('doctor', '--no-agents')).stdout).toMatch(/fail {2}checks +tester is not on PATH/);
  await expectOneItem(p, /tester is not on PATH/, () => install(p, 'tester', 'true'));

  expect((await p.toIdle()).code).toBe(0);
  expect(
    p
      .calls()
      .map(({ role }) => role)
      .sort(),
  ).toEqual(['implementer', 'implementer', 'reviewer', 'reviewer']);
});

test('setup that starts to fail on a base that has passed blocks no task, and starts no repair', async () => {
  const p = project({
    config: { setup: ['case $PWD in */T2) ! cat "$HOME/outage";; esac'] },
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n',
  });
  writeFiles(p.home, { outage: 'error: the registry is down' });
  await expectOneItem(p, /No job can start.*the registry is down/, () => rmSync(join(p.home, 'outage')));
  expect((await p.toIdle()).code).toBe(0);
  expect(p.merged()).toEqual(['T1: First', 'T2: Second']);
});

test('a folder beside the checkout is named in the action item, and is then there for agents and checks', async () => {
  const p = project({
    files: { 'app.cjs': "require('../common');\n" },
    config: { checks: [[process.execPath, 'app.cjs']] },
  });
  writeFiles(p.home, { 'common/index.js': '\n' });
  await expectOneItem(p, /passes only beside your checkout.*siblings: \["\.\.\/common"\]/, () =>
    p.configure({ siblings: ['../common'] }),
  );
  expect((await p.toIdle()).code).toBe(0);
  expect(p.calls().map(({ role }) => role)).toEqual(['implementer', 'reviewer']);
  expect(realpathSync(join(`${p.root}.worktrees`, 'common'))).toBe(realpathSync(join(p.home, 'common')));
});
