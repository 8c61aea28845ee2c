import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { needing } from '../../support/component.ts';
import { alive } from '../../support/processes.ts';
import { type Options, project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';
import { addTools, complaint, makeKey, signWith, toolsInstalled } from './tools.ts';

const test = needing('The commit tools', toolsInstalled);

function signing(options: Options) {
  const p = project(options);
  addTools(p);
  const [open, locked] = [makeKey(join(p.home, 'open')), makeKey(join(p.home, 'locked'), 'a passphrase')];
  writeFiles(p.home, { allowed: `owner@example.invalid ${readFileSync(`${open}.pub`, 'utf8')}` });
  const use = (key: string) => signWith(p, key, join(p.home, 'allowed'));
  return { p, unlock: () => use(open), lock: () => use(locked) };
}

test('a locked key is one action item before any model is paid, and holds up a merge but loses nothing', async () => {
  const { p, lock, unlock } = signing({
    roadmap: '- [ ] Make a task whose branch has a name that fills a line\n',
    config: { commit: { style: 'conventional', sign_off: true }, merge: { auto: false } },
    agents: {
      implementer: (agent) => {
        agent.write('a.txt');
        agent.git('add', '--all');
        agent.git('commit', '--message', 'Add the file. [skip ci]');
      },
    },
  });
  lock();
  await p.toIdle();
  expect(p.calls()).toEqual([]);
  const [item, ...others] = (await p.json('status')).action_items;
  expect(others).toEqual([]);
  expect(item).toMatchObject({
    message: expect.stringMatching(/passphrase/),
    command: 'orchestrator resume --only signer',
  });

  unlock();
  await p.run('resume', '--only', 'signer');
  await p.toIdle();
  const [{ task, branch }] = p.ledger().changes;
  expect(p.git('log', '--format=%G?', `origin/main..origin/${branch}`)).toBe('G\nG');
  expect(p.git('log', '--format=%B', `origin/${branch}`)).not.toContain('[skip ci]');

  lock();
  await p.run('approve', task);
  await p.step();
  expect((await p.json('status')).action_items).toMatchObject([{ task, message: expect.stringMatching(/passphrase/) }]);
  expect(p.merged()).toEqual([]);

  unlock();
  expect((await p.toIdle()).code).toBe(0);
  p.git('verify-commit', 'origin/main');
  expect(p.calls('implementer')).toHaveLength(1);
  const lint = ['commitlint', '--extends', '@commitlint/config-conventional'];
  const tools = join(process.cwd(), 'node_modules/.cache/commit-tools');
  expect(await complaint(p, tools, lint, p.git('log', '-1', '--format=%B', 'origin/main'))).toBe('');
});

test('a signer that never answers is ended, and is an action item', async () => {
  const { p, unlock } = signing({});
  unlock();
  writeFiles(p.home, { signer: `#!/bin/sh\necho $$ > "$HOME/signer.pid"\nexec sleep 1000\n` });
  chmodSync(join(p.home, 'signer'), 0o755);
  p.git('config', 'gpg.ssh.program', join(p.home, 'signer'));
  await p.toIdle();
  expect((await p.json('status')).action_items).toMatchObject([{ message: expect.stringMatching(/gave no answer/) }]);
  const pid = Number(readFileSync(join(p.home, 'signer.pid'), 'utf8'));
  await until(() => !alive(pid), 'the signer to be gone');
});

test('a train signs all that it pushes', async () => {
  const { p, unlock } = signing({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n- [ ] T3: Third\n',
    config: { commit: { style: 'conventional', sign_off: true }, merge: { train: 3, auto: false } },
  });
  unlock();
  const start = p.git('rev-parse', 'origin/main');
  await p.toIdle();
  for (const task of ['T1', 'T2', 'T3']) await p.run('approve', task);
  expect((await p.toIdle()).code).toBe(0);
  expect(p.git('log', '--format=%G?', `${start}..origin/main`)).toBe('G\nG\nG');
  expect(readFileSync(join(p.root, '.orchestrator/state/events.jsonl'), 'utf8')).toContain('candidate-ended');
});
