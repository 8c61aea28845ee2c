import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Options, project } from '../support/project.ts';

type Project = ReturnType<typeof project>;

const CHAIN = '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n';

/** A project whose owner approves each merge, run until all that can be is waiting for that. */
async function overnight(options: Options) {
  const p = project({ roadmap: CHAIN, ...options, config: { merge: { auto: false }, ...options.config } });
  await p.toIdle();
  return p;
}

async function tell(p: Project, ...words: string[]) {
  const said = await p.run(...words);
  expect(said, said.stderr).toMatchObject({ code: 0 });
  return p.toIdle();
}

/** The files of each commit on the base, the roadmap aside. */
function landed(p: Project) {
  const commits = p.git('rev-list', '--reverse', 'origin/main').split('\n').slice(1);
  return commits.map((sha) =>
    p.git('show', '--name-only', '--format=', sha, '--', '.', ':!ROADMAP.md').replaceAll('\n', ' '),
  );
}

/** Whether any object that was ever pushed has the text. */
const wasPushed = (p: Project, text: string) =>
  p.gitIn(p.remote || '', 'cat-file', '--batch-all-objects', '--batch').includes(text);
const jobsOf = (p: Project, task: string) =>
  p
    .ledger()
    .changes.find((change) => change.task === task)
    .jobs.map(({ work }) => work.kind);
const roles = (p: Project, task: string) => p.calls().flatMap((call) => (call.task === task ? call.role : []));

test('a change moves off its squashed prerequisite with its own words, and is not checked or reviewed again', async () => {
  const p = await overnight({
    agents: {
      // An agent that catches up with the base must not take its prerequisite for its own work.
      implementer: ({ task, write, git, fs }) => {
        write(`${task}.txt`, fs.existsSync('T1.txt') ? 'on T1\n' : 'alone\n');
        git('add', '--all');
        git('commit', '--message', `Write the file of ${task}`);
        git('fetch');
        git('reset', '--soft', 'origin/main');
        git('commit', '--message', `Add ${task}.txt`);
      },
    },
  });
  expect(p.calls('reviewer')[1].prompt).toContain('+on T1');
  expect(p.calls('reviewer')[1].prompt).not.toContain('+alone');
  expect(wasPushed(p, 'on T1')).toBe(false);

  await tell(p, 'approve', 'T1');
  expect(jobsOf(p, 'T2')).toEqual(['implement', 'verify', 'review', 'update']);
  expect(p.git('log', '--format=%s', 'origin/main..origin/orchestrator/T2')).toBe('Add T2.txt');
  expect((await tell(p, 'approve', 'T2')).code).toBe(0);
  expect(landed(p)).toEqual(['T1.txt', 'T2.txt']);
  expect(existsSync(p.worktree('T2'))).toBe(false);
});

test('what a prerequisite drops does not come back, nor reach the remote, and an approval given ahead holds', async () => {
  const p = await overnight({
    files: { '.gitattributes': 'NEWS merge=union\n', NEWS: 'old\n', 'CHANGELOG.md': '- old\n' },
    agents: {
      implementer: ({ task, write, fs }) => {
        const own = task === 'T1' ? 'REGRETTED' : 'second';
        for (const file of ['NEWS', 'CHANGELOG.md']) fs.appendFileSync(file, `- ${own}\n`);
        write(`${task}.txt`, `kept\n${own}\n`);
        // This keeps T1 from the remote until it is approved.
        if (task === 'T1') write('LICENSE', 'REGRETTED');
      },
      // The history goes too, so only T2 could still bring those lines.
      fixer: ({ git, write, fs }) => {
        git('reset', '--hard', 'origin/main');
        for (const file of ['NEWS', 'CHANGELOG.md']) fs.appendFileSync(file, '- first\n');
        write('T1.txt', 'kept\n');
      },
    },
  });
  await p.run('approve', 'T2');
  await tell(p, 'revise', 'T1', 'Leave the licence alone.');
  expect(existsSync(join(p.worktree('T2'), 'LICENSE'))).toBe(false);
  expect(jobsOf(p, 'T2')).toEqual(['implement', 'verify', 'review', 'update', 'verify']);

  expect((await tell(p, 'approve', 'T1')).code).toBe(0);
  expect(landed(p)).toEqual(['CHANGELOG.md NEWS T1.txt', 'CHANGELOG.md NEWS T2.txt']);
  expect(p.onBase('NEWS').split('\n').sort()).toEqual(['- first', '- second', 'old']);
  expect(wasPushed(p, 'REGRETTED')).toBe(false);
  expect(roles(p, 'T2')).toEqual(['implementer', 'reviewer']);
});

test('a task starts on two prerequisites and a base that has moved, though their marks are on neighbouring lines', async () => {
  const p = await overnight({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    agents: {
      implementer: ({ task, write, fs }) =>
        write(
          `${task}.txt`,
          fs
            .readdirSync('.')
            .filter((name) => name.endsWith('.txt'))
            .join(),
        ),
    },
  });
  p.push({ 'ROADMAP.md': '- [ ] T1: First\n- [ ] T2: Second\n- [ ] T3: Third (after: T1, T2)\n', 'base.txt': '' });
  await p.toIdle();
  expect((await tell(p, 'approve', 'T1', 'T2', 'T3')).code).toBe(0);
  expect(p.onBase('T3.txt')).toBe('T1.txt,T2.txt,base.txt');
  expect(landed(p).slice(1).sort()).toEqual(['T1.txt', 'T2.txt', 'T3.txt']);
  expect(p.onBase('ROADMAP.md')).not.toContain('[ ]');
  expect(p.calls()).toHaveLength(6);
});

test('a task waits, with no agent run, for prerequisites that conflict with each other', async () => {
  const p = await overnight({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n- [ ] T3: Third (after: T1, T2)\n',
    agents: { implementer: ({ write }) => write('same.txt') },
  });
  expect((await p.run('why', 'T3')).stdout).toContain('T2 conflicts with what would be under it, in same.txt');
  expect(roles(p, 'T3')).toEqual([]);
});

test('a conflict with a revised prerequisite goes to a rebaser, and the resolution is reviewed', async () => {
  const p = await overnight({
    config: { limits: { fix_rounds: 1 } },
    agents: {
      implementer: ({ task, write }) => write('same.txt', task === 'T1' ? 'one\n' : 'one and two\n'),
      fixer: ({ write }) => {
        write('same.txt', 'ONE\n');
        write('more.txt');
      },
      rebaser: ({ write }) => write('same.txt', 'ONE and two\n'),
    },
  });
  await tell(p, 'revise', 'T1', 'Shout.');
  expect(roles(p, 'T2')).toEqual(['implementer', 'reviewer', 'rebaser', 'reviewer']);
  expect(p.calls('rebaser')[0].prompt).toMatch(/must stay out[^]*\n-one\n\+ONE\n/);
  expect((await tell(p, 'approve', 'T1', 'T2')).code).toBe(0);
  expect(landed(p)).toEqual(['more.txt same.txt', 'same.txt']);
  expect(p.onBase('same.txt')).toBe('ONE and two');
});

test.each([
  ['takes them out when it is asked', true],
  ['is held if it leaves them', false],
])("a resolution that keeps a cancelled task's lines %s", async (_, obeys) => {
  const p = await overnight({
    files: { OBEYS: String(obeys) },
    agents: {
      implementer: ({ task, write, fs }) => {
        fs.appendFileSync('a.txt', task === 'T1' ? 'REGRETTED\n' : 'second\n');
        // This keeps T1 from the remote.
        if (task === 'T1') write('LICENSE', 'none');
      },
      rebaser: ({ prompt, write, fs }) => {
        if (prompt.includes('a.txt:\n+ REGRETTED') && fs.readFileSync('OBEYS', 'utf8') === 'true')
          write('a.txt', 'second\n');
      },
    },
  });
  await p.run('cancel', 'T1');
  p.push({ 'ROADMAP.md': CHAIN.replace(' (after: T1)', '') });
  await p.toIdle();
  expect(p.calls('rebaser')).toHaveLength(2);
  expect((await p.run('why', 'T2')).stdout).toContain(obeys ? 'is ready' : 'keeps lines in a.txt');
  expect(wasPushed(p, 'REGRETTED')).toBe(false);
});

test('a task that was done already loses its review and its approval when the code under it changes', async () => {
  const p = await overnight({
    agents: {
      implementer: ({ task, write }) =>
        task === 'T1' ? write('both.txt', 'one\ntwo\n') : 'It is already done.\nRESULT: done',
      fixer: ({ write }) => write('both.txt', 'one\n'),
    },
  });
  await p.run('approve', 'T2');
  await tell(p, 'revise', 'T1', 'Do only the first.');
  expect(roles(p, 'T2')).toEqual(['implementer', 'reviewer', 'reviewer']);
  await tell(p, 'approve', 'T1');
  expect(await p.states()).toEqual({ T1: 'done', T2: 'blocked' });
});

test('setup that fails only on two prerequisites together stops only the task on top of them', async () => {
  const p = await overnight({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n- [ ] T3: Third (after: T1, T2)\n',
    config: { setup: ['test ! -e T1.txt || test ! -e T2.txt'] },
  });
  expect((await p.run('why', 'T3')).stdout).toContain('on top of the unmerged changes, the setup command');
  expect(jobsOf(p, 'T3')).toEqual(['implement']);
  expect(p.ledger().troubles).toEqual([]);
});

test('uncommitted work survives a move: it is committed only where the move would overwrite it', async () => {
  const p = await overnight({
    agents: {
      implementer: ({ task, write }) => write(`${task}.txt`, 'a\nb\nc\nd\ne\n'),
      fixer: ({ replace }) => replace('T1.txt', 'a', 'A'),
    },
  });
  const inFolder = (name: string) => join(p.worktree('T2'), name);
  await p.run('approve', 'T2');
  writeFileSync(inFolder('T1.txt'), 'a\nb\nc\nd\nE\n');
  await tell(p, 'revise', 'T1', 'Begin with a capital.');
  expect(p.git('show', 'orchestrator/T2:T1.txt')).toBe('A\nb\nc\nd\nE');

  writeFileSync(inFolder('notes.txt'), 'mine');
  await tell(p, 'approve', 'T1');
  expect(readFileSync(inFolder('notes.txt'), 'utf8')).toBe('mine');
  expect(p.git('diff', '--name-only', 'origin/main', 'orchestrator/T2')).toBe('ROADMAP.md\nT1.txt\nT2.txt');
  // The approval was for the patch without that edit.
  expect(await p.states()).toEqual({ T1: 'done', T2: 'blocked' });
});

test('a stacked branch that its owner has pushed is not forced, and merges as its own patch', async () => {
  const p = await overnight({});
  p.git('push', '--quiet', 'origin', 'orchestrator/T2');
  expect((await tell(p, 'approve', 'T1', 'T2')).code).toBe(0);
  expect(landed(p)).toEqual(['T1.txt', 'T2.txt']);
});

test('the owner can finish a stacked task by hand, in a repository with no remote', async () => {
  const p = await overnight({ remote: false });
  await p.run('take', 'T2');
  writeFileSync(join(p.worktree('T2'), 'hand.txt'), 'mine');
  p.gitIn(p.worktree('T2'), 'add', '--all');
  p.gitIn(p.worktree('T2'), 'commit', '--amend', '--no-edit');
  await tell(p, 'hand-back', 'T2');
  expect((await tell(p, 'approve', 'T1', 'T2')).code).toBe(0);
  expect(p.git('show', '--name-only', '--format=', 'main')).toBe('ROADMAP.md\nT2.txt\nhand.txt');
});

test("an agent's branches do not keep a stacked change's folder, and the owner's does, though the squash had it under it", async () => {
  const p = await overnight({
    roadmap: `${CHAIN}- [ ] T3: Third (after: T2)\n`,
    agents: {
      implementer: ({ task, write, git }) => {
        git('switch', '--create', 'feature');
        write(`${task}.txt`);
        git('add', '--all');
        git('commit', '--message', `Add ${task}.txt`);
      },
      fixer: ({ write, git }) => {
        git('branch', 'backup');
        write('T2.txt', 'revised');
        git('commit', '--all', '--amend', '--no-edit');
      },
    },
  });
  await tell(p, 'revise', 'T2', 'Say it another way.');
  p.gitIn(p.worktree('T3'), 'branch', 'mine');
  await tell(p, 'approve', 'T1', 'T2', 'T3');
  expect(landed(p)).toEqual(['T1.txt', 'T2.txt', 'T3.txt']);
  expect(['T1', 'T2', 'T3'].filter((task) => existsSync(p.worktree(task)))).toEqual(['T3']);
});

test("a move waits for the owner's paused rebase, or their commits on another branch, and says what to do", async () => {
  const p = await overnight({ roadmap: `${CHAIN}- [ ] T3: Third (after: T1)\n` });
  const [inT2, inT3] = ['T2', 'T3'].map(
    (task) =>
      (...args: string[]) =>
        p.gitIn(p.worktree(task), ...args),
  );
  writeFileSync(join(p.worktree('T2'), 'check.mjs'), '// mine');
  inT2('-c', 'sequence.editor=echo break >', 'rebase', '--interactive', '--autostash', 'origin/main');
  inT3('switch', '--create', 'mine');
  inT3('commit', '--allow-empty', '--message', 'An idea');
  await tell(p, 'approve', 'T1', 'T2', 'T3');
  const { stdout } = await p.run('status');
  expect(stdout).toMatch(/a rebase is under way in .*T2\. Continue or abort it/);
  expect(stdout).toMatch(/T3 has commits on mine\. Switch back to orchestrator\/T3/);

  inT2('rebase', '--abort');
  inT3('switch', 'orchestrator/T3');
  await p.run('retry', 'T2');
  await tell(p, 'retry', 'T3');
  expect(landed(p).toSorted()).toEqual(['T1.txt', 'T2.txt', 'T3.txt']);
  expect(readFileSync(join(p.worktree('T2'), 'check.mjs'), 'utf8')).toBe('// mine');
  expect(inT3('log', '-1', '--format=%s', 'mine')).toBe('An idea');
});

test.each(['before', 'after'])(
  'leaving a stack is undone or finished, if it is cut short %s the branch has moved',
  async (when) => {
    const p = await overnight({});
    const folder = p.worktree('T2');
    const [was, placed] = [p.git('rev-parse', 'orchestrator/T2'), join(folder, '.git', 'orchestrator-placed')];
    await p.run('approve', 'T1', 'T2');
    await p.step();
    await p.step();
    const now = p.git('rev-parse', 'orchestrator/T2');
    expect(p.git('rev-parse', `${now}^`)).toBe(p.git('rev-parse', 'origin/main'));

    // As a kill leaves it: the folder has moved, and the job's result is lost.
    writeFileSync(join(folder, '.git', 'orchestrator-updating'), now);
    writeFileSync(placed, was);
    if (when === 'before') p.git('update-ref', 'refs/heads/orchestrator/T2', was);
    const { id } = p.ledger().changes[0].jobs.at(-1);
    writeFileSync(
      p.state('jobs', id, 'result.json'),
      JSON.stringify({ outcome: { kind: 'lost' }, ended_at: Date.now(), runs: [] }),
    );
    expect((await p.toIdle()).code).toBe(0);
    expect(roles(p, 'T2')).toEqual(['implementer', 'reviewer']);
    expect(landed(p)).toEqual(['T1.txt', 'T2.txt']);
    expect(existsSync(folder)).toBe(false);
  },
);
