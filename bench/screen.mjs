// Takes this repository's last commits through the screen, and measures its memory on a large change.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { importBundled } from '../test/sim/bundle.mjs';
import { megabytes, ratio } from './support/measure.mjs';

const SCREEN = resolve(import.meta.dirname, '../src/worker/screen/screen.ts');
const USUAL = { max_file: 5 * 2 ** 20, max_new_files: 500, allow: [] };
const SECRET = { name: 'KEY', value: randomBytes(12).toString('hex') };

export async function measure() {
  const folder = mkdtempSync(join(tmpdir(), 'orchestrator-screen-'));
  try {
    const script = await screener(folder);
    const peak = (files, size) => peakMemory(script, mkdtempSync(join(folder, 'repo-')), files, size);
    const small = peak(1, 10);
    return [
      await heldCommits(resolve(import.meta.dirname, '..')),
      ratio('Screen: peak memory on one file of 100 MB, against one of 10 MB', [peak(1, 100), small], 'MB', 1.5),
      ratio(
        'Screen: peak memory on 400 files of 100 MB in all, against one of 10 MB',
        [peak(400, 100), small],
        'MB',
        1.5,
      ),
    ];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Every hold counts against the target, so nobody has to judge which were wrong. */
async function heldCommits(root) {
  const { screen } = await importBundled(SCREEN);
  const log = execFileSync('git', ['-C', root, 'log', '-200', '--min-parents=1', '--format=%H %P'], {
    encoding: 'utf8',
  });
  const commits = log.trim().split('\n');
  let held = 0;
  for (const [head, base] of commits.map((line) => line.split(' '))) {
    const flags = await screen({ root, base, head, config: USUAL, secrets: [SECRET] });
    if (flags.length > 0) console.error(head, flags);
    held += Math.sign(flags.length);
  }
  return {
    figure: "Screen: this repository's last commits that would be held",
    measured: `${held} of ${commits.length}`,
    value: held,
    limit: 0,
  };
}

/** A program that screens the last commit of its folder, with V8 set as in a job, and prints the flags. */
async function screener(folder) {
  const contents = `import '../supervisor/frugal-v8.ts'; import { screen } from './screen.ts';
    const [base, head] = process.argv.slice(2);
    screen({ root: process.cwd(), base, head, ...${JSON.stringify({ config: USUAL, secrets: [SECRET] })} })
      .then((flags) => console.log(JSON.stringify(flags)));`;
  const outfile = join(folder, 'screen.cjs');
  const stdin = { contents, resolveDir: join(SCREEN, '..') };
  await build({ stdin, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  return outfile;
}

/** The secret is at the very end, and must be found. */
function peakMemory(script, root, files, size) {
  const env = { ...process.env, PEAK_MEMORY_FILE: `${root}.peak` };
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, env, encoding: 'utf8' }).trim();
  const commit = () => {
    run('git', 'add', '--all');
    run(
      'git',
      '-c',
      'user.name=Bench',
      '-c',
      'user.email=bench@example.invalid',
      'commit',
      '--allow-empty',
      '--no-gpg-sign',
      '-qm',
      'Work',
    );
    return run('git', 'rev-parse', 'HEAD');
  };
  run('git', 'init', '--quiet');
  const base = commit();
  mkdirSync(join(root, 'data'));
  for (let file = 1; file <= files; file++) {
    const text = randomBytes(Math.round((size * 2 ** 19) / files)).toString('hex');
    writeFileSync(join(root, 'data', `${file}.txt`), text + (file === files ? SECRET.value : ''));
  }
  const flags = run(
    process.execPath,
    '--require',
    join(import.meta.dirname, 'support/peak-memory.cjs'),
    script,
    base,
    commit(),
  );
  if (!JSON.parse(flags).some(({ kind }) => kind === 'secret')) throw new Error('The screen missed the secret.');
  return megabytes(readFileSync(env.PEAK_MEMORY_FILE, 'utf8'));
}
