import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLog } from '../../src/worker/supervisor/job-log.ts';
import { tempDir } from '../support/temp.ts';

const SECRET = 'made-up-secret';

test('a full log still gets the end of each command', () => {
  const path = join(tempDir(), 'log');
  const log = openLog(path, [SECRET]);
  const noise = `${'.'.repeat(2 ** 16 - 1)}\n`;
  for (let chunk = 0; chunk < 900; chunk++) log.write(noise);
  log.write(`FAIL adds up, with ${SECRET}`);
  log.heading('exit 1');
  log.write('the next command\n');
  log.heading('checked');
  expect(statSync(path).size).toBeLessThan(52 * 2 ** 20);
  const end = readFileSync(path)
    .subarray(-(2 ** 20))
    .toString();
  expect(end).toContain('(The log is full');
  expect(end).toMatch(/\nFAIL adds up, with \*\*\*\n== \S+ exit 1\nthe next command\n== \S+ checked\n$/);
});

test('an endless line keeps its two ends, and no piece of a secret at a cut', () => {
  const path = join(tempDir(), 'log');
  const log = openLog(path, [SECRET]);
  log.write('start ');
  for (let chunk = 0; chunk < 130; chunk++)
    log.write(`${SECRET.slice(7)} ${`${SECRET} `.repeat(4400)}made-up`.slice(chunk ? 0 : 8));
  log.write('-secret end\n');
  const text = readFileSync(path, 'utf8');
  expect(text.length).toBeLessThan(2 ** 20);
  expect(text.replace(/[* …]+/, '|')).toBe('start|end\n');
});
