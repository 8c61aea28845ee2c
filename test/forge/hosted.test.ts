import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { type ForgeConfig, hostingConfigShape } from '../../src/config/forge.ts';
import { GITEA } from '../../src/forge/gitea/descriptor.ts';
import { GITHUB } from '../../src/forge/github/descriptor.ts';
import { findAddress } from '../../src/forge/hosted/address.ts';
import { findToken, gitEnvironment } from '../../src/forge/hosted/token.ts';
import { forgeKind, openForge, tokenVariables } from '../../src/forge/registry.ts';
import { tryGit } from '../../src/git/git.ts';
import { InputError } from '../../src/model/errors.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

const remote = (url: string) => ({ name: 'origin', url });
const github = findAddress(GITHUB, {}, remote('https://github.com/o/r'));

beforeEach(() => {
  vi.stubEnv('GIT_SSH_COMMAND', 'ssh -F none');
  for (const name of [...tokenVariables({ forge: {} }), 'GIT_CONFIG_COUNT']) vi.stubEnv(name, undefined);
});
afterEach(() => void vi.unstubAllEnvs());

test.for([
  ['https://github.com/o/r.git', 'github'],
  ['https://me:secret@GitHub.com/o/r/', 'github'],
  ['git@github.com:o/r.git', 'github'],
  ['ssh://git@ssh.github.com:443/o/r.git', 'github'],
  ['acme@acme.ghe.com:o/r.git', 'github'],
  ['https://acme.ghe.com/o/r', 'github'],
  ['git@codeberg.org:o/r.git', 'gitea'],
  ['https://gitea.com/o/r', 'gitea'],
  ['https://github.com.example.com/o/r', 'local'],
  ['https://github.com@example.com/o/r', 'local'],
  ['git@gitlab.com:o/sub/r.git', 'gitlab'],
  ['ssh://git@altssh.gitlab.com:443/o/r.git', 'gitlab'],
  ['git@gitlab.example.com:o/r.git', 'local'],
  ['/srv/github.com/o/r.git', 'local'],
  ['C:\\github.com\\o\\r', 'local'],
  ['file://github.com/o/r', 'local'],
] as const)('%s is a %s forge, unless the config says otherwise', ([url, kind]) => {
  expect(forgeKind({ forge: {} }, remote(url))).toBe(kind);
  expect(forgeKind({ forge: { kind: 'gitea' } }, remote(url))).toBe('gitea');
});

test.for<['github' | 'gitea', string, ForgeConfig, string]>([
  ['github', 'git@github.com:o/r.git', {}, 'https://api.github.com'],
  ['github', 'git@work-alias:o/r.git', { url: 'https://api.github.com' }, 'https://api.github.com'],
  ['github', 'https://acme.ghe.com/o/r', {}, 'https://api.acme.ghe.com'],
  ['github', 'ssh://git@git.example.com:2222/o/r.git', {}, 'https://git.example.com/api/v3'],
  ['gitea', 'http://me:secret@example.com:3000/git/o/r.git', {}, 'http://example.com:3000/git/api/v1'],
  ['gitea', '/srv/mirror.git', { url: 'https://example.com/api/v1/', repo: 'o/r' }, 'https://example.com/api/v1'],
  ['gitea', 'git@example.com:o/r', { url: 'https://example.com/o/r' }, 'https://example.com/api/v1'],
  ['gitea', 'git@example.com:o/r', { url: 'https://example.com/o/r.git' }, 'https://example.com/api/v1'],
  ['gitea', 'git@example.com:o/r', { url: 'https://example.com/o/root' }, 'https://example.com/o/root/api/v1'],
])('the API of %s at %s with %j', ([kind, url, config, api]) => {
  const address = findAddress({ github: GITHUB, gitea: GITEA }[kind], config, remote(url));
  expect(address).toMatchObject({ api, owner: 'o', repo: 'r' });
  expect(JSON.stringify(address)).not.toContain('secret');
});

test.for<[string | undefined, ForgeConfig, RegExp]>([
  [undefined, {}, /needs a git remote\. Add one/],
  ['/srv/r.git', {}, /names no repository\. Set forge\.repo/],
  ['/srv/r.git', { repo: 'o/r' }, /names no server\. Set forge\.url/],
  ['https://example.com/o/r', {}, /no token for example\.com\. Set GITEA_TOKEN/],
  ['https://example.com/o/r', { token_env: 'NOT_SET' }, /forge\.token_env names is not set/],
])('the remote %s with %j is bad input', async ([url, forge, message]) => {
  vi.stubEnv('GITHUB_TOKEN', 'for-another-forge');
  const checkout = { root: '.', remote: url ? remote(url) : undefined };
  const opening = openForge({ forge: { kind: 'gitea', ...forge }, ci: 'auto' }, checkout);
  await expect(opening).rejects.toThrow(InputError);
  await expect(opening).rejects.toThrow(message);
});

test.for([
  { token_env: `ghp_${'a'.repeat(36)}` },
  { url: 'https://me:secret@example.com' },
  { url: 'example.com' },
  { repo: 'r' },
  { token_env: 'MINE', token_command: 'mint' },
])('the config refuses %j', (forge) => expect(z.object(hostingConfigShape).safeParse({ forge }).success).toBe(false));

test('the token comes from token_env, else the usual variables in order', async () => {
  vi.stubEnv('GH_ENTERPRISE_TOKEN', 'for-another-host');
  vi.stubEnv('GH_TOKEN', 'third\n');
  expect(await findToken(github, undefined)).toEqual({ value: 'third', source: 'GH_TOKEN' });
  vi.stubEnv('GITHUB_TOKEN', 'second');
  expect((await findToken(github, undefined)).value).toBe('second');
  vi.stubEnv('MINE', 'first');
  expect((await findToken(github, 'MINE')).value).toBe('first');
  expect(tokenVariables({ forge: { token_env: 'MINE' } })).toEqual(expect.arrayContaining(['MINE', 'GH_TOKEN']));
  vi.stubEnv('MINE', 'two\nlines');
  await expect(findToken(github, 'MINE')).rejects.toThrow(/^The token from MINE holds a space/);
});

test.skipIf(process.platform === 'win32')('with no variable set, gh is asked for that host', async () => {
  const bin = tempDir();
  vi.stubEnv('PATH', bin);
  await expect(findToken(github, undefined)).rejects.toThrow(/Run gh auth login, or set GITHUB_TOKEN/);
  writeFiles(bin, { gh: '#!/bin/sh\necho "$1,$2,$3,$4"\n' });
  chmodSync(join(bin, 'gh'), 0o755);
  expect((await findToken(github, undefined)).value).toBe('auth,token,--hostname,github.com');
});

test("git sends the token to the forge's host alone, and keeps the config that was in its environment", async () => {
  vi.stubEnv('GIT_CONFIG_COUNT', '1');
  vi.stubEnv('GIT_CONFIG_KEY_0', 'my.key');
  vi.stubEnv('GIT_CONFIG_VALUE_0', 'kept');
  const env = gitEnvironment(github, 'https://github.com/o/r.git', 'made-up');
  const config = async (...args: string[]) => (await tryGit(tempDir(), ['config', ...args], { env })).stdout.trim();
  const header = `Authorization: Basic ${btoa('x-access-token:made-up')}`;
  expect(await config('--get-urlmatch', 'http.extraHeader', 'https://github.com/o/r.git')).toBe(header);
  expect(await config('--get-urlmatch', 'http.extraHeader', 'https://example.com/o/r.git')).toBe('');
  expect(await config('--get', 'my.key')).toBe('kept');
  for (const url of ['git@github.com:o/r.git', 'http://github.com/o/r', 'https://mirror.example.com/o/r']) {
    expect(gitEnvironment(github, url, 'made-up')).toEqual({});
  }
});
