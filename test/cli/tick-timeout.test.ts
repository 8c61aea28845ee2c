import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test('a tick that hangs on the remote is ended at its deadline, says so, and frees the lock', async () => {
  const p = project({ config: { base: 'main', caps: { implementers: 0 }, limits: { tick_timeout: '1s' } } });
  // It never answers, and ends when git does.
  p.git('config', 'remote.origin.uploadpack', 'node -e "process.stdin.resume()"');
  expect(await p.run('tick')).toMatchObject({ code: 1, stderr: expect.stringContaining('limits.tick_timeout') });
  expect((await p.json('status')).last_tick.aborted).toContain('past its deadline of 1s');

  p.git('config', '--unset', 'remote.origin.uploadpack');
  p.configure({ limits: {} });
  expect(await p.json('tick')).toHaveProperty('plan');
  expect((await p.json('status')).action_items).toEqual([]);
});
