import { expect, test } from 'vitest';
import { memoryHeld, memoryShared, parseTasklist } from '../../src/os/process/memory.ts';

test("a process's memory grows by what it fills", () => {
  const read = () => memoryShared(memoryHeld([process.pid])).get(process.pid)!;
  const before = read();
  const filled = Buffer.alloc(200e6, 1);
  expect(read() - before).toBeGreaterThan(filled.length / 2);
});

test("Windows' list is read in any language", () => {
  const text = '"node.exe","12","Console","1","1,234,567 K"\r\n"a, b.exe","13","Services","0","2\u00A0048 Ko"\r\n';
  expect(parseTasklist(text)).toEqual([
    [12, 1_234_567 * 1024],
    [13, 2048 * 1024],
  ]);
});
