import { expect, test } from 'vitest';
import { parsePs, parseWindows } from '../../src/os/process/table.ts';
import { sampleOf, workBetween } from '../../src/os/process/work.ts';

const START = 'Fri Dec 25 19:00:00 2026';
const MINUTE = 60_000;
/** Each row is a pid and its CPU time. */
const ps = (at: number, ...rows: Array<[number, string]>) =>
  sampleOf(parsePs(rows.map(([pid, time]) => ` ${pid}  1  7 S+  ${time} ${START}\n`).join('')), at);

test('CPU times are read as macOS and the BSDs print them, and zombies are left out', () => {
  const text = `  7  1  7 Ss 125:01.50 ${START}\n  8  7  7 R 1-02:00:03 ${START}\n  9  7  7 Z 0:00.00 ${START}\n`;
  expect(parsePs(text)).toMatchObject([
    { pid: 7, parent: 1, group: 7, cpu: 7_501_500, start: START },
    { pid: 8, cpu: 93_603_000 },
  ]);
});

test('on Windows, CPU time and bytes written are both work, and may be withheld', () => {
  const before = sampleOf(parseWindows('7 1 1330 10000000 0\r\n8 7 1331 0 \r\n'), 0);
  const after = sampleOf(parseWindows(`7 1 1330 30000000 ${3 * 2 ** 20}\r\n8 7 1331 0 \r\n`), MINUTE);
  expect(workBetween(before, after, 'win32')).toBe(5000);
});

test('where ended children leave no trace, a build of short steps is work and a polling loop is not', () => {
  const before = ps(0, [7, '0:01.00'], [8, '0:00.30']);
  expect(workBetween(before, ps(MINUTE, [7, '0:01.00'], [9, '0:00.30']), 'darwin')).toBe(MINUTE / 2);
  expect(workBetween(before, ps(MINUTE, [7, '0:01.10'], [9, '0:00.01']), 'darwin')).toBe(110);
});

test("on Linux, a child's time is not counted again when its parent inherits it", () => {
  const before = ps(0, [7, '0:01.00'], [8, '0:30.00']);
  expect(workBetween(before, ps(MINUTE, [7, '0:31.20']), 'linux')).toBe(200);
});
