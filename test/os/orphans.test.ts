import { expect, test } from 'vitest';
import { orphansOf } from '../../src/os/process/tree.ts';

test("on Windows, only what started while a dead parent had its pid is that parent's", () => {
  const began = Date.UTC(2030, 0, 1);
  const entry = (pid: number, parent: number, after: number) => ({
    pid,
    parent,
    start: String(BigInt(began + after) * 10_000n + 116_444_736_000_000_000n),
  });
  const table = [entry(1, 40, -5), entry(2, 40, 500), entry(3, 41, 500), entry(4, 40, 1005)];
  expect(orphansOf(40, began, began + 1000, table)).toEqual([table[1]]);
});
