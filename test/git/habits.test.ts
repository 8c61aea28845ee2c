// What agents do with git in a task's repository, and what comes of it.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fastForward, pickUp } from '../../src/git/own/commit-work.ts';
import { worktreeState } from '../../src/git/worktree.ts';
import { standInSigner } from '../support/signer.ts';
import { writeFiles } from '../support/temp.ts';
import { opened } from './support.ts';

const posix = test.skipIf(process.platform === 'win32');
const LINES = 'one\ntwo\nthree\nfour\nfive\n';

const ownerCommits = (p, files) => {
  writeFiles(p.root, files);
  p.git('add', '--all');
  p.git('commit', '--message', 'Owner');
};

test("it knows only the base, fetches it, cannot push, and outlives the owner's objects", async () => {
  const { p, dir, git, start } = await opened({}, (owner) => {
    owner.git('tag', 'private');
    owner.git('branch', 'secret');
    owner.git('config', 'user.name', 'Local Owner');
  });
  expect(git('for-each-ref', '--format=%(refname:lstrip=1)').split('\n')).toEqual([
    'heads/main',
    'heads/orchestrator/T1',
    'remotes/origin/HEAD',
    'remotes/origin/main',
  ]);
  expect(git('config', 'user.name')).toBe('Local Owner');
  for (const args of [[], ['--force', 'origin', 'HEAD:main']])
    expect(() => git('push', ...args)).toThrow('the orchestrator publishes');

  ownerCommits(p, { 'new.txt': 'new' });
  git('pull', '--ff-only', 'origin', 'main');
  expect(existsSync(join(dir, 'new.txt'))).toBe(true);
  expect(() => git('fetch', 'origin', 'secret')).toThrow();

  rmSync(p.root, { recursive: true });
  git('fsck', '--connectivity-only');
  git('fetch');
  expect(git('rev-parse', 'origin/main^')).toBe(start);
});

test.each([
  ['a hard reset behind the start', 'reset --hard HEAD~1', 'EDIT'],
  ['a soft reset behind the start', 'reset --soft HEAD~1', 'EDIT'],
  [
    'a squash onto a base that has moved',
    'EDIT',
    'commit -am wip',
    'fetch',
    'reset --soft origin/main',
    'commit -m all',
  ],
  ['a hard reset back and a mixed one forward', 'reset --hard HEAD~1', 'EDIT', 'fetch', 'reset origin/main'],
  ['a hard reset back and a soft one to the start', 'reset --hard HEAD~1', 'EDIT', 'reset --soft main'],
  ['a squash, with the remote removed', 'EDIT', 'fetch', 'reset --soft origin/main', 'branch -rd origin/main'],
  [
    'a squash, with the reflog emptied',
    'EDIT',
    'fetch',
    'reset --soft origin/main',
    'reflog expire --expire=all --all',
  ],
  ['a look at the remote', 'ls-remote origin', 'EDIT'],
  ['a rebase that ends detached', 'EDIT', 'commit -am wip', 'fetch', 'rebase origin/main HEAD'],
  ['a look at the base afterwards', 'EDIT', 'commit -am wip', 'checkout main'],
  [
    'an amended shallow fetch, and then a look at the base',
    'fetch --depth 1',
    'reset --hard origin/main',
    'EDIT',
    'commit -a --amend -m root',
    'checkout --detach origin/main',
  ],
  ['a history of its own', 'checkout --orphan fresh', 'EDIT', 'commit -am root'],
  ['an edit that git is told to overlook', 'update-index --assume-unchanged a.txt', 'EDIT'],
])('%s changes only what the agent wrote', async (_, ...steps) => {
  const { p, dir, git, commit, start } = await opened({ 'a.txt': LINES }, (owner) =>
    ownerCommits(owner, { 'a.txt': LINES.replace('one', 'ONE'), 'earlier.txt': '' }),
  );
  ownerCommits(p, { 'later.txt': '' });
  const edit = () => writeFiles(dir, { 'a.txt': readFileSync(join(dir, 'a.txt'), 'utf8').replace('five', 'FIVE') });
  for (const step of steps) {
    if (step === 'EDIT') edit();
    else git(...step.split(' '));
  }
  const head = await commit();
  expect(p.git('diff', '--unified=0', `main...${head}`).match(/^(diff|[-+]\w).*/gm)).toEqual([
    'diff --git a/a.txt b/a.txt',
    '-five',
    '+FIVE',
  ]);
  expect([p.git('merge-base', start, head), p.git('rev-parse', 'orchestrator/T1')]).toEqual([start, head]);
  expect(await worktreeState(p.root, dir, head)).toBe('clean');
});

posix(
  "nothing that the task's own config names is run, and no setting of the owner's drops or refuses an edit",
  async () => {
    const settings = ['core.ignoreStat', 'core.autocrlf', 'core.safecrlf', 'core.splitIndex', 'commit.gpgSign'];
    const { p, dir, git, commit, changed, open } = await opened(
      { 'a.txt': 'a\n', 'docs/b.txt': 'b\n', 'other/b.txt': 'b\n', file: '' },
      (owner) => settings.forEach((key) => owner.git('config', key, 'true')),
    );
    git('commit', '--allow-empty', '--message', 'Its own');
    p.git('config', 'gpg.program', standInSigner(p.home));
    const alarm = `echo > "${p.home}/ran"`;
    for (const key of [
      'filter.x.clean',
      'filter.x.smudge',
      'core.fsmonitor',
      'uploadpack.packObjectsHook',
      'core.alternateRefsCommand',
      'gpg.program',
    ])
      git('config', key, alarm);
    writeFiles(dir, { '.git/info/attributes': '* filter=x', 'a.txt': 'mixed\r\nends\n' });
    writeFileSync(
      Buffer.concat([Buffer.from(`${dir}/caf`), Buffer.from([process.platform === 'linux' ? 0xe9 : 0x65])]),
      '',
    );
    for (const path of ['docs', 'file']) rmSync(join(dir, path), { recursive: true });
    symlinkSync('other', join(dir, 'docs'));
    writeFiles(dir, { 'file/inner': '' });

    await open();
    const head = await commit();
    expect(changed(head).split('\n')).toEqual([
      'M\ta.txt',
      expect.stringMatching(/^A\t"?caf/),
      'A\tdocs',
      'D\tdocs/b.txt',
      'D\tfile',
      'A\tfile/inner',
    ]);
    expect([await worktreeState(p.root, dir, head), existsSync(join(p.home, 'ran'))]).toEqual(['clean', false]);
  },
);

posix('a link that leads out stays out, committed or not, and the folder that it replaced stays in', async () => {
  const { p, dir, git, commit, changed } = await opened({ 'vendor/a.txt': 'a', 'src/a.js': '' });
  rmSync(join(dir, 'vendor'), { recursive: true });
  symlinkSync(join(p.root, 'vendor'), join(dir, 'vendor'));
  git('add', '--all');
  git('commit', '--message', 'Link');
  symlinkSync('../../repo/src', join(dir, 'src/out'));
  symlinkSync('../check.mjs', join(dir, 'src/in'));
  const head = await commit();
  expect(changed(head)).toBe('A\tsrc/in');
  expect([await worktreeState(p.root, dir, head), p.git('status', '--porcelain')]).toEqual(['clean', '']);
});

test("a person's commit in the folder is picked up, and so is one on the branch; their stash keeps the folder", async () => {
  const { p, tree, dir, git, start, open } = await opened({ 'a.txt': 'a' });
  writeFiles(dir, { 'a.txt': 'by hand', 'unfinished.txt': '' });
  git('commit', '--all', '--message', 'By hand');
  await pickUp(p.root, tree, async () => start);
  expect(p.git('log', '--format=%s', 'main..orchestrator/T1')).toBe('By hand');

  const later = p.git('commit-tree', '-p', 'orchestrator/T1', '-m', 'Undo', 'main^{tree}');
  p.git('update-ref', 'refs/heads/orchestrator/T1', later);
  await open();
  expect([readFileSync(join(dir, 'a.txt'), 'utf8'), git('status', '--porcelain')]).toEqual(['a', '?? unfinished.txt']);
  git('stash', '--include-untracked');
  expect(await worktreeState(p.root, dir, later)).toBe('dirty');
});

const hasConfigHooks = execFileSync('git', ['help', '--config'], { encoding: 'utf8' }).includes('hook.<event>.enabled');

test.skipIf(!hasConfigHooks)('a hook that the config defines does not run', async () => {
  const { p, dir, commit } = await opened();
  const ran = join(p.home, 'ran');
  p.git('config', 'hook.mine.command', `echo >> '${ran}'`);
  for (const event of ['reference-transaction', 'post-index-change'])
    p.git('config', '--add', 'hook.mine.event', event);
  writeFiles(dir, { 'a.txt': 'a' });
  await commit();
  expect(existsSync(ran)).toBe(false);
  p.git('branch', 'by-the-owner');
  expect(existsSync(ran)).toBe(true);
});

test("commits that were left on the folder's base branch keep a branch when that follows the base again", async () => {
  const { p, dir, git, start, open } = await opened();
  git('switch', 'main');
  git('commit', '--allow-empty', '--message', 'Parked');
  const parked = git('rev-parse', '--short=7', 'HEAD');
  git('switch', 'orchestrator/T1');
  await open();
  expect([git('rev-parse', 'main'), git('log', '-1', '--format=%s', `main-${parked}`)]).toEqual([start, 'Parked']);
  expect(await worktreeState(p.root, dir, start)).toBe('dirty');
});

test('a rebase that has stashed edits keeps the folder, though it is at its commit', async () => {
  const { p, dir, git, commit } = await opened({ 'a.txt': 'a' });
  writeFiles(dir, { 'b.txt': 'b' });
  const head = await commit();
  writeFiles(dir, { 'a.txt': 'mine' });
  git('-c', 'sequence.editor=echo break >>', 'rebase', '--interactive', '--autostash', 'main');
  expect([git('rev-parse', 'HEAD'), git('status', '--porcelain')]).toEqual([head, '']);
  expect(await worktreeState(p.root, dir, head)).toBe('dirty');
});

test.each([
  ["an agent's", '00001-fix@orchestrator.invalid', true],
  ["no person's", 'owner@example.invalid', false],
])('an update ends %s unfinished rebase', async (_, email, ends) => {
  const { p, tree, dir, git, commit } = await opened();
  writeFiles(dir, { 'b.txt': 'b' });
  const head = await commit();
  git('-c', `user.email=${email}`, '-c', 'sequence.editor=echo break >', 'rebase', '--interactive', 'main');
  const update = p.git('commit-tree', `${head}^{tree}`, '-p', head, '-m', 'An update');
  const refusal = await fastForward(p.root, tree, update).catch(String);
  expect(refusal).toEqual(ends ? undefined : expect.stringContaining('a rebase is under way'));
  expect(existsSync(join(dir, '.git/rebase-merge'))).toBe(!ends);
  expect(p.git('rev-parse', tree.branch)).toBe(ends ? update : head);
});
