import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { served } from './served.ts';

const HARNESSES = '/api/workspaces/repo/harnesses';

test('a harness that is added under the name of its key can be managed, and is tested with the env_file as it is now', async () => {
  const p = project({ config: { env_file: '.env' } });
  writeFiles(p.root, { '.env': 'LOCAL_KEY=lm-studio\nLOGIN=expired\n' });
  const { send } = await served(p);
  await send(HARNESSES);
  const command = [process.execPath, '-p', 'process.env.LOGIN'];
  const body = { alias: 'lm-studio', kind: 'command', lineage: 'meta', env: ['LOGIN'], command };
  expect((await send(HARNESSES, { body })).text).toContain('Added lm-studio.');
  expect((await send('/w/repo/settings/harnesses')).text).toContain(`${HARNESSES}/lm-studio/test`);

  writeFiles(p.root, { '.env': 'LOCAL_KEY=lm-studio\nLOGIN=renewed\n' });
  expect(JSON.parse((await send(`${HARNESSES}/lm-studio/test`, { body: {} })).text)).toMatchObject({
    answer: 'renewed',
  });
  expect((await send(`${HARNESSES}/lm-studio`, { method: 'DELETE' })).text).toContain('Removed ***.');
});
