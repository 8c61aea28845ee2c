import { expect, onTestFinished, test, vi } from 'vitest';
import { masked, secretsOf, withProseMasked } from '../../src/harness/secrets.ts';
import { tokensIn } from '../../src/harness/token-shapes.ts';
import { project } from '../support/project.ts';
import { world } from '../support/world.ts';

test.each(['made%20up%2Fkey%3D', 'made%20up/key%3D', 'made+up%2Fkey%3D', 'made+up%2fkey%3d'])(
  'a secret that is echoed as %s is masked',
  (echo) => {
    vi.stubEnv('SOME_TOKEN', 'made up/key=');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(masked(`?t=${echo}`, secretsOf(world([]).config))).toBe('?t=***');
  },
);

test('stored data is masked in its prose, and nowhere else', () => {
  const sha = 'deadbeef'.repeat(5);
  const result = (text: string) => ({
    outcome: { kind: 'reviewed', head: sha, files: ['postgres/a.sql'], reason: text },
    runs: [{ alias: 'postgres', lineage: 'reviewed' }],
  });
  expect(withProseMasked(result('postgres, deadbeef'), ['postgres', 'deadbeef', 'reviewed'])).toEqual(
    result('***, ***'),
  );
});

test('a password that is also a folder opens no gate and garbles no prompt, while a real secret is masked', async () => {
  const p = project({
    roadmap: '- [ ] T1: Edit postgres/schema.sql\n',
    files: { 'postgres/schema.sql': '' },
    config: { protected: ['postgres/**'] },
    env: { POSTGRES_PASSWORD: 'postgres', SOME_TOKEN: 'made up/token' },
    agents: {
      implementer: (a) => {
        a.write('postgres/schema.sql', 'drop table users; -- postgres\n');
        return 'I sent made%20up%2Ftoken.\nRESULT: done';
      },
    },
  });
  await p.toIdle();
  const { action_items } = await p.json('status');
  expect(action_items).toMatchObject([{ command: expect.stringContaining('approve') }]);
  expect(p.calls('implementer')[0]!.prompt).toContain('Edit postgres/schema.sql');
  expect(JSON.stringify(p.ledger())).toContain('I sent ***.');
});

test('the piece of a secret that a shortened text keeps is masked too', () => {
  const secrets = ['made-up-token-0123456789'];
  expect(masked('sent made-up-tok… and …en-0123456789 back, made-up…', secrets)).toBe('sent ***… and …*** back, ***…');
  expect(masked('made-up-tok is no cut, and nor is mad…', secrets)).toBe('made-up-tok is no cut, and nor is mad…');
});

test.each([
  ['stripe', 'sk_live_'],
  ['gitlab', 'glpat-'],
  ['huggingface', 'hf_'],
])('a token for %s is known by its shape, and its placeholder is none', async (provider, prefix) => {
  const value = `${prefix}AbCdEfGhIjKlMnOpQrStUvWxYzaBcDeFgH`;
  const found = await tokensIn(`key = "${value}"\nsample = "${prefix}${'x'.repeat(34)}"`);
  expect(found).toEqual([{ name: `a token for ${provider}`, value, at: 7 }]);
});
