import assert from 'node:assert/strict';
import { test } from 'node:test';
import { split } from '../src/split.mjs';

await test('an even bill gives equal shares', () => {
  assert.deepEqual(split(9000, 3), [3000, 3000, 3000]);
});
