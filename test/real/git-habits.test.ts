// Two agents run random sequences of ordinary git commands while the base moves. SEEDS=1-50 tries more.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seeded } from '../sim/random.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

const [first, last = first] = (process.env.SEEDS ?? '1-4').split('-').map(Number);
const TASKS = ['T1', 'T2'];
const STEPS = 14;

/** `EDIT` writes the task's own files, and `BASE` is somebody else's push. None of them asks to undo a file of the base. */
const HABITS = [
  'EDIT',
  'EDIT; add -A; commit -m wip',
  'EDIT; commit -a --amend -m amended',
  'BASE; fetch',
  'BASE; pull --rebase origin main',
  'BASE; pull --no-rebase --no-edit origin main',
  'BASE; fetch; reset --soft origin/main',
  'stash; stash pop',
  'stash -u; checkout main; checkout -; stash pop',
  'stash pop',
  'stash clear',
  'rebase main',
  'rebase origin/main HEAD',
  'merge --no-edit origin/main',
  'reset --hard HEAD~1',
  'reset --soft HEAD~1',
  'reset HEAD~1',
  'reset origin/main',
  'reset --hard origin/main',
  'checkout --detach',
  'checkout main',
  'checkout -B feature',
  'branch -f main HEAD',
  'branch -D mine',
  'tag v1',
  'clean -fdx',
  'gc --prune=now',
  'config user.name Test; config pull.rebase true',
  'config --global user.email test@example.invalid; config --global pull.rebase true',
  'remote remove origin',
  'push --force origin HEAD:main',
  'push --all',
  'worktree prune',
  'fetch --depth 1',
  'checkout HEAD~1',
  'cherry-pick origin/main',
  'sparse-checkout set T1 T2',
  'checkout origin/main -- .',
  'reflog expire --expire=now --all',
];

/** Fails unless the file that each `uses-*` names is there. */
const CHECK = `import fs from 'node:fs';
for (const name of fs.readdirSync('.').filter((name) => name.startsWith('uses-'))) fs.readFileSync(fs.readFileSync(name, 'utf8'));`;

const implementer = (a) => {
  const edit = (text) => (a.write(`${a.task}/code.js`, text), a.write(`uses-${a.task}`, `${a.task}/code.js`));
  const mate = `${a.home}/mate-${a.task}`;
  const push = (name) => {
    a.write(`${mate}/${name}`, name);
    for (const step of ['add -A', `commit -m ${name}`]) a.git('-C', mate, ...step.split(' '));
    // The other task may get in first.
    while (!tried(() => (a.git('-C', mate, 'pull', '--rebase'), a.git('-C', mate, 'push'))));
  };
  const tried = (action) => {
    try {
      return (action(), true);
    } catch {
      return false;
    }
  };
  const steps =
    a.turn === 1 ? JSON.parse(a.read(`${a.home}/steps.json`))[a.task] : ['rebase --abort', 'reset', 'stash clear'];
  for (const [index, step] of steps.entries()) {
    if (step === 'EDIT') edit(`draft ${index}\n`);
    else if (step === 'BASE') push(`base-${a.task}-${index}.txt`);
    else tried(() => a.git(...step.split(' ')));
  }
  edit('final\n');
};

test.each(Array.from({ length: last - first + 1 }, (_, index) => first + index))(
  'seed %i',
  async (seed) => {
    const random = seeded(seed);
    const steps = Object.fromEntries(
      TASKS.map((task) => [task, Array.from({ length: STEPS }, () => random.pick(HABITS).split('; ')).flat()]),
    );
    const p = project({
      roadmap: TASKS.map((task) => `- [ ] ${task}: Part\n`).join(''),
      files: { 'check.mjs': CHECK, 'app.js': 'shared\n' },
      agents: { implementer, fixer: implementer },
    });
    for (const name of ['base-a.txt', 'base-b.txt']) p.push({ [name]: name });
    p.git('pull', 'origin', 'main');
    writeFiles(p.home, { 'steps.json': JSON.stringify(steps) });
    for (const task of TASKS) p.gitIn(p.home, 'clone', p.remote, `mate-${task}`);
    writeFiles(p.root, { 'private.txt': 'PRIVATE' });
    for (const step of ['add -A', 'commit -m Unpushed', 'branch mine', 'tag -am Mine v0']) p.git(...step.split(' '));
    writeFiles(p.root, { 'app.js': 'PRIVATE' });
    p.git('stash');
    const owners = () => [
      p.git('for-each-ref', 'refs/heads', 'refs/tags', 'refs/stash'),
      p.git('stash', 'list'),
      p.git('status', '--porcelain', '--branch', '--no-ahead-behind'),
      readFileSync(join(p.root, '.git', 'config'), 'utf8'),
      readFileSync(join(p.home, '.gitconfig'), 'utf8'),
    ];
    const before = owners();

    const { code, stdout } = await p.toIdle();
    const story = `${JSON.stringify(steps)}\n${stdout}`;
    expect(code, story).toBe(0);
    expect(owners(), story).toEqual(before);
    expect(p.gitIn(p.remote, 'for-each-ref', '--format=%(refname)'), story).toBe('refs/heads/main');
    expect(p.gitIn(p.remote, 'log', '--oneline', '-SPRIVATE'), story).toBe('');

    // No commit of the base is undone, or lost: each task's commit holds its own files and its mark, and nothing else.
    for (const task of TASKS) {
      const merged = p.gitIn(p.remote, 'log', '--format=%an', '--name-status', `--grep=^${task}: `);
      expect(merged, story).toBe(`Owner\n\nM\tROADMAP.md\nA\t${task}/code.js\nA\tuses-${task}`);
      p.gitIn(
        p.remote,
        'merge-base',
        '--is-ancestor',
        p.gitIn(join(p.home, `mate-${task}`), 'rev-parse', 'HEAD'),
        'main',
      );
      expect([p.onBase(`${task}/code.js`), existsSync(p.worktree(task))], story).toEqual(['final', false]);
    }
    p.gitIn(p.home, 'clone', p.remote, 'fresh');
    expect(spawnSync(process.execPath, ['check.mjs'], { cwd: join(p.home, 'fresh') }).status, story).toBe(0);
  },
  300_000,
);
