import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { disputeIn } from '../../src/model/done.ts';
import { watchProduct } from '../../src/worker/checkout/watch-product.ts';
import { bisect } from '../../src/worker/jobs/prove.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

// One letter for each commit: the proof passes, fails, or cannot be run.
test.each([
  ['ppff', true, '2'],
  ['f', true, '0'],
  ['p??pff', true, '4'],
  ['pf????f', true, '1'],
  [`${'?'.repeat(500)}${'p'.repeat(20)}fff`, false, '520'],
  ['pp?ff', true, undefined],
  ['fff', false, undefined],
  [`${'?'.repeat(500)}f`, true, undefined],
])('a commit is blamed only if the proof passed on the one before it (%#)', async (history, heldBefore, blamed) => {
  let runs = 0;
  const found = await bisect(
    async (sha, commands) => {
      runs++;
      const failed = commands.map((command) => ({ source: 'proof' as const, command, pass: false, ms: 0 }));
      return { failed: history[+sha] === 'f' ? failed : [], unknown: history[+sha] === '?' ? commands : [] };
    },
    Array.from(history, (_, at) => `${at}`),
    ['proof'],
    heldBefore,
  );
  expect(found).toEqual(blamed === undefined ? [] : [['proof', blamed]]);
  expect(runs).toBeLessThan(16);
});

test('a dispute needs a reason', () => {
  for (const said of ['none', 'None.', '**N/A**', '(none)', 'none - the finding is right', 'no', '-', ''])
    expect(disputeIn(`DISPUTE: ${said}`), said).toBeUndefined();
  for (const said of ['None of the tasks asks for it', 'No, it is right', 'names are sorted', '仕様どおり'])
    expect(disputeIn(`DISPUTE: ${said}`)).toBe(said);
});

describe("a tester's checkout", () => {
  async function watched() {
    const folder = tempDir();
    const who = ['-c', 'user.name=t', '-c', 'user.email=t@example.com', '-c', 'commit.gpgsign=false'];
    const git = (...args: string[]) => execFileSync('git', [...who, ...args], { cwd: folder, encoding: 'utf8' }).trim();
    writeFiles(folder, {
      '.gitignore': 'dist\n',
      'lock.json': '1',
      'src/cli.js':
        "import './lib/greet.js';\nimport '../dist/built.js';\nwriteFileSync('out.js', Buffer.from(text));\n",
      'app/main.py': 'from app import words\n',
      'cmd/main.go': 'package main\n',
    });
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'Start');
    writeFiles(folder, { 'lock.json': 'as setup left it' });
    const changes = await watchProduct(folder, folder, git('rev-parse', 'HEAD'));
    return {
      git,
      changes,
      write: (...paths: string[]) => paths.forEach((path) => writeFiles(folder, { [path]: 'x' })),
    };
  }

  test('is changed by an edit that is staged or committed, and by another commit', async () => {
    const { git, changes, write } = await watched();
    git('commit', '-qm', 'Nothing', '--allow-empty');
    expect(await changes()).toEqual(['the commit that is checked out']);
    write('src/cli.js');
    git('add', 'src');
    expect(await changes()).toEqual(['src/cli.js']);
    git('commit', '-qm', 'Mend');
    write('lock.json');
    expect(await changes()).toEqual(['lock.json', 'src/cli.js']);
  });

  test('is changed by a new file that the product loads, and not by those that its use leaves', async () => {
    const { changes, write } = await watched();
    write('notes.db', 'out.js', 'try.mjs', 'dist/built.js', 'demo/lib/greet.js', 'cmd/try_test.go', 'demo/main.go');
    expect(await changes()).toEqual([]);
    write('src/lib/greet.js', 'app/words.py', 'cmd/greet.go');
    expect(await changes()).toEqual(['app/words.py', 'cmd/greet.go', 'src/lib/greet.js']);
  });
});
