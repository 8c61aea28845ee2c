import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

const FLOOD = `
const chunk = Buffer.alloc(2 ** 20, 'x');
for (let n = 0; n < 600; n++) await new Promise((done) => process.stdout.write(chunk, done));
`;

test('a supervisor stays small whatever a job prints or adds, and the failing line reaches the fixer', async () => {
  const folder = tempDir();
  writeFiles(folder, {
    'peak.cjs': `process.on('exit', () => /worker|supervis/.test(process.argv.join()) &&
      require('fs').appendFileSync(${JSON.stringify(join(folder, 'peaks'))}, process.resourceUsage().maxRSS + '\\n'))`,
  });
  const p = project({
    env: { NODE_OPTIONS: `--require ${join(folder, 'peak.cjs')}` },
    files: {
      'flood.mjs': `import { existsSync } from 'node:fs';
        if (existsSync('BROKEN')) {
          ${FLOOD}
          for (let n = 0; n < 60; n++) await new Promise((done) => process.stdout.write(('y'.repeat(1023) + '\\n').repeat(1024), done));
          console.log('FAIL the last line'); process.exitCode = 1;
        }`,
    },
    config: { checks: [[process.execPath, 'flood.mjs']], limits: { check_reruns: 0 }, screen: { max_file: '200MB' } },
    agents: {
      implementer: async (a) => {
        a.write('BROKEN');
        a.write('big.txt', `${'a line of a large text file, '.repeat(3)}\n`.repeat(1_150_000));
        const chunk = Buffer.alloc(2 ** 20, 'x');
        for (let n = 0; n < 600; n++) await new Promise((done) => process.stdout.write(chunk, done));
        return '\nRESULT: done';
      },
      fixer: (a) => a.fs.rmSync('BROKEN'),
    },
  });
  for (let step = 0; step < 8 && p.merged().length === 0; step++) await p.step(300_000);
  expect(p.merged()).toHaveLength(1);
  expect(p.calls('fixer')[0]!.prompt).toContain('FAIL the last line');
  const peaks = readFileSync(join(folder, 'peaks'), 'utf8').trim().split('\n').map(Number);
  expect(peaks.length).toBeGreaterThanOrEqual(5);
  expect(Math.max(...peaks) / 1024).toBeLessThan(150);
});
