import { expect, test } from 'vitest';
import { editHarnesses, type HarnessEdit } from '../../src/store/config/harness-edit.ts';
import { fieldText, inFormWords, typed } from '../../src/web/harness-fields.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

test('arguments and variables are typed as in a shell, and read back the same', () => {
  const given = {
    args: `--title "two words" it\\'s`,
    env: 'KEY LEVEL="a $b"',
    command: 'npx claude',
    wrapper: '[a, b]',
  };
  const read = typed(given, 'claude');
  expect(read).toEqual({
    args: ['--title', 'two words', "it's"],
    env: ['KEY', 'LEVEL=a $b'],
    command: ['npx', 'claude'],
    wrapper: ['a', 'b'],
  });
  const shown = Object.entries(read).map(([key, value]) => [key, fieldText(key, value, 'claude')]);
  expect(typed(Object.fromEntries(shown), 'claude')).toEqual(read);
  expect(() => typed({ args: '"open' }, 'claude')).toThrow('Extra arguments has a quote that is not closed');
});

test('a shell line stays one, and so does a word that a program sends to the API', () => {
  expect(typed({ command: 'a | b' }, 'command')).toEqual({ command: 'a | b' });
  expect(typed({ args: 'one word' })).toEqual({ args: 'one word' });
});

test.each<[HarnessEdit, RegExp]>([
  [{ verb: 'add', alias: 'x', keys: { kind: 'minimal', model: 'qwen3' } }, /^Endpoint URL is missing\. Fill it in\./],
  [{ verb: 'set', alias: 'main', keys: { env: ['MY_KEY=pasted'] } }, /^Environment would keep a secret/],
  [{ verb: 'set', alias: 'main', keys: { price: { input: -1, output: 1 } } }, /^Price \(input\) must not be negative/],
  [{ verb: 'add', alias: 'main', keys: { kind: 'codex' } }, /Choose another name/],
  [{ verb: 'remove', alias: 'second' }, /^The reviewer is missing\.\nChoose a harness for it under Routing/],
  [{ verb: 'route', role: 'reviewer', route: ['main'] }, /^The reviewer "main" and the implementer [^]* Independence/],
])('the refusal of %j is put in the words of the form', async (edit, words) => {
  const root = tempDir();
  const harnesses = { main: { kind: 'claude' }, second: { kind: 'codex' } };
  const config = { roadmap: 'ROADMAP.md', harnesses, roles: { implementer: 'main', reviewer: 'second' } };
  writeFiles(root, { '.orchestrator/config.yaml': JSON.stringify(config) });
  expect(await editHarnesses(root, [edit]).catch(({ message }) => inFormWords(message))).toMatch(words);
});
