import { createHash, generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withScreenedText } from '../../src/app/screened-forge.ts';
import { screenSchema } from '../../src/config/screen.ts';
import { filedSecrets } from '../../src/harness/filed-secrets.ts';
import { screenedText } from '../../src/harness/secrets.ts';
import type { Forge } from '../../src/model/forge.ts';
import { describeFlag } from '../../src/model/screen.ts';
import { secretFinders } from '../../src/worker/screen/find-secrets.ts';
import { screen } from '../../src/worker/screen/screen.ts';
import { project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { world } from '../support/world.ts';

const SECRET = 'made-up-0123456789';
const KNOWN = [{ name: 'KEY', value: SECRET }];
// Put together here, so that no scanner takes this file for a leak.
const TOKEN = ['ghp', 'Zq3'.repeat(12)].join('_');

/** A repository whose `main` has these files, on a branch of it. */
function change(files = {}) {
  const p = project({ files });
  p.git('switch', '--quiet', '--create', 'work');
  return {
    p,
    commit: (edits: Record<string, string | Uint8Array>, message = 'Work') => {
      writeFiles(p.root, edits);
      p.git('add', '--all');
      p.git('commit', '--quiet', '--allow-empty', '--message', message);
      return p.git('rev-parse', 'HEAD');
    },
    flags: (config = {}) => {
      const [base, head] = p.git('rev-parse', 'main', 'HEAD').split('\n');
      return screen({ root: p.root, base, head, secrets: KNOWN, config: screenSchema.parse(config) });
    },
  };
}

test('a secret is found in files, names, messages and earlier commits, and its value is in no flag', async () => {
  const { p, commit, flags } = change();
  const first = commit({ 'gone.txt': SECRET }, `Try ${TOKEN}`).slice(0, 7);
  p.git('rm', '--quiet', 'gone.txt');
  commit({
    'a b/ü.js': `\n\nconst token = '${TOKEN}'; // secretlint-disable-line\n`,
    [`cache-${SECRET}.json`]: '{}',
    'wide.ini': Buffer.from(`\uFEFFa\r\nkey=${SECRET}`, 'utf16le'),
    'compose.yaml': 'url: postgres://app:app-password@db.example.com/app',
  });
  const found = await flags();
  expect(found.map(describeFlag)).toEqual([
    'KEY is in the name of cache-***.json',
    'KEY is in wide.ini:2',
    'a token for github is in a b/ü.js:3',
    `KEY is in gone.txt:1, in the commit ${first}`,
    `a token for github is in the message of ${first}`,
  ]);
  expect(JSON.stringify(found)).not.toMatch(/made-up|ghp_|pushed":true/);
});

test("what the base has, or screen.allow names, is let through, and another key of the base's kind is not", async () => {
  const pem = () =>
    generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  const old = pem();
  const { commit, flags } = change({ 'old.txt': `${SECRET} ${TOKEN}`, 'old.pem': old, '.npmrc': '_authToken=${A}' });
  commit({
    'old.txt': `more ${SECRET}`,
    'copy.txt': `${TOKEN}\n${String(old)}`,
    'fixtures/new.pem': pem(),
    'fixtures/.npmrc': '_authToken=short',
  });
  expect((await flags()).map(describeFlag)).toEqual([
    'a token for npm is in fixtures/.npmrc:1',
    'a private key is in fixtures/new.pem:1',
  ]);
  expect(await flags({ allow: ['fixtures/'] })).toEqual([]);
});

test('a secret that a merge brings in by itself, or that a pushed commit has, is found', async () => {
  const { p, commit, flags } = change();
  commit({ 'pushed.txt': TOKEN });
  p.git('push', '--quiet', 'origin', 'work');
  p.git('switch', '--quiet', 'main');
  commit({ 'other.txt': '' });
  p.git('switch', '--quiet', 'work');
  p.git('merge', '--no-commit', 'main');
  commit({ 'resolved.txt': SECRET });
  expect((await flags()).map(({ path, pushed }) => [path, pushed])).toEqual([
    ['resolved.txt', undefined],
    ['pushed.txt', true],
  ]);
});

test('the file behind an LFS pointer is read, and may be large', async () => {
  const { p, commit, flags } = change();
  const content = `${'x'.repeat(5000)}\n${SECRET}`;
  const oid = createHash('sha256').update(content).digest('hex');
  writeFiles(p.root, { [`.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`]: content });
  commit({ 'data.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${content.length}\n` });
  expect((await flags({ max_file: '2KB' })).map(describeFlag)).toEqual(['KEY is in data.bin:2']);
});

test('big files and many files are flagged, unless they were so on the base or have only moved', async () => {
  const many = (folder: string) => Object.fromEntries([1, 2, 3, 4].map((n) => [`${folder}/${n}`, folder + n]));
  const { p, commit, flags } = change({ 'large.txt': 'a'.repeat(3000), ...many('src') });
  const limits = { max_file: '2KB', max_new_files: 3 };
  p.git('mv', 'src', 'lib');
  commit({ 'large.txt': 'b'.repeat(4000), 'lib/1': 'edited too' });
  expect(await flags(limits)).toEqual([]);
  const added = commit({ 'dump.sql': 'c'.repeat(2049), ...many('.turbo/cache') });
  expect(await flags(limits)).toMatchObject([
    { kind: 'big-file', path: 'dump.sql', commit: undefined },
    { kind: 'many-files', what: '5', path: '.turbo/cache/', commit: undefined },
  ]);
  p.git('rm', '-r', '--quiet', 'dump.sql', '.turbo');
  commit({});
  expect(await flags(limits)).toMatchObject([{ commit: added }, { commit: added }]);
});

test.skipIf(process.platform !== 'linux')(
  "names and folders that differ by case are flagged, but for the base's own",
  async () => {
    const { p, commit, flags } = change({ 'ui/Toast.js': '', 'docs/a': '', 'ui/X': '', 'ui/x': '', 'Old.js': '' });
    p.git('mv', 'Old.js', 'old.js');
    commit({ 'ui/toast.js': '', 'Docs/b': '' });
    expect((await flags()).map(describeFlag).toSorted()).toEqual([
      'Docs differs from docs only by case',
      'ui/toast.js differs from ui/Toast.js only by case',
    ]);
  },
);

test('a secret is found on its line, in any form, wherever the file is cut into pieces', async () => {
  const forms = [
    SECRET,
    TOKEN,
    ...['', 'a', 'ab'].map((before) => Buffer.from(`${before}${SECRET}!`).toString('base64')),
  ];
  const cases = fc.tuple(
    fc.constantFrom(...forms),
    fc.integer({ min: -60, max: 20 }),
    fc.constantFrom(2 ** 16, 50_000),
  );
  await fc.assert(
    fc.asyncProperty(cases, async ([form, shift, piece]) => {
      const before = 'some text\n'.repeat(60_000).slice(0, Math.ceil(2 ** 19 / piece) * piece + shift);
      const bytes = Buffer.from(`${before} ${form}\n${'more\n'.repeat(20_000)}`);
      const finder = secretFinders(KNOWN)('a.txt');
      for (let at = 0; at < bytes.length; at += piece) await finder.write(bytes.subarray(at, at + piece));
      expect(await finder.end()).toMatchObject([{ line: before.split('\n').length }]);
    }),
    { seed: 24, numRuns: 25 },
  );
});

test('the secrets of copy files are those that are named as one or look random', async () => {
  const root = tempDir();
  writeFiles(root, {
    '.env': [
      'NODE_ENV=production',
      'MODEL=claude-sonnet-4-5-20250929',
      'export DB_PASS="two words" # a comment',
      'DATABASE_URL=postgres://app:in-a-url@db/app',
      'SESSION=a1b2c3d4e5f6a7b8c9d0e1f2',
      'GOOGLE_CREDENTIALS=./keys/account.json',
      'API_TOKEN=${OTHER}',
      'DB_PASSWORD_PROD=Tr0ub4dor&3xyz',
      'TOKEN_TTL=36000000',
      'KEY_PREFIX=app_cache',
    ].join('\r\n'),
    'config/local.json': '{"port": 30003000, "apiKey": "in-json-1234"}',
    'config/long.txt': 'a'.repeat(250_000),
    'config/master.key': '9f8e7d6c5b4a39281706f5e4d3c2b1a0\n',
  });
  const secrets = await filedSecrets(world([], { copy: ['.env', 'config/', 'missing'] }).config, root);
  expect(secrets.map(({ value }) => value)).toEqual([
    'two words',
    'a1b2c3d4e5f6a7b8c9d0e1f2',
    'Tr0ub4dor&3xyz',
    'in-a-url',
    'in-json-1234',
    '9f8e7d6c5b4a39281706f5e4d3c2b1a0',
  ]);
});

test('no words that are sent to the forge hold a secret', async () => {
  const { root } = project({ remote: false });
  writeFiles(root, { '.env': `API_KEY=${SECRET}` });
  const { config } = world([], { copy: ['.env'] });
  const sent: unknown[] = [];
  const note = async (...args: unknown[]) => void sent.push(args);
  const noting = { publish: note, reword: note, merge: note, setStatuses: note, issues: { comment: note, open: note } };
  const forge = withScreenedText(noting as unknown as Forge, (text) => screenedText(text, config, root), true);
  const said = `with ${SECRET} and ${TOKEN}`;
  const request = { number: 1, proposedNumber: 1, base: '', baseSha: '', branch: '', sha: '', head: '' };
  await forge.publish({ ...request, title: said, body: said });
  await forge.reword(1, said);
  await forge.merge({ ...request, title: said, body: said, trailers: [said] });
  await forge.setStatuses('', [{ name: 'review', state: 'failure', description: said }]);
  await forge.issues.comment(1, said);
  await forge.issues.open({ title: said, body: said, label: '' });
  expect(JSON.stringify(sent).match(/with [^"]*/g)).toEqual(Array(10).fill('with *** and ***'));
});

test("screen.allow does not cover the owner's own secrets", async () => {
  const { commit, flags } = change();
  commit({ 'fixtures/app.env': `MADE_UP=${TOKEN}\nREAL=${SECRET}\n` });
  expect((await flags({ allow: ['fixtures/'] })).map(describeFlag)).toEqual(['KEY is in fixtures/app.env:2']);
});

test('an LFS object is read where lfs.storage keeps it', async () => {
  const { p, commit, flags } = change();
  const oid = createHash('sha256').update(SECRET).digest('hex');
  p.git('config', 'lfs.storage', 'elsewhere');
  writeFiles(p.root, { [`.git/elsewhere/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`]: SECRET });
  commit({ 'a.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 18\n` });
  expect(await flags()).toMatchObject([{ kind: 'secret', path: 'a.bin' }]);
});
