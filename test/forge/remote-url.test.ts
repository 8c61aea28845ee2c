import { execFileSync, spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { GITHUB } from '../../src/forge/github/descriptor.ts';
import { findAddress } from '../../src/forge/hosted/address.ts';
import { forgeKind } from '../../src/forge/registry.ts';
import { findCheckout } from '../../src/git/checkout.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

const noSsh = process.platform === 'win32' || spawnSync('ssh', ['-V']).status !== 0;

// Only `ssh -G` reads these, which connects to nothing.
const SSH_CONFIG = `
Host Work github.com-work
  HostName github.com
Host through-443
  HostName ssh.github.com
Host office
  HostName git.example.com
Host git.example.com
  HostName 192.0.2.1
`;

test.skipIf(noSsh).for<[string, Record<string, string>, string, string]>([
  ['git@Work:o/r.git', {}, 'github', 'https://api.github.com'],
  ['github.com-work:o/r', {}, 'github', 'https://api.github.com'],
  ['ssh://git@through-443:443/o/r.git', {}, 'github', 'https://api.github.com'],
  ['gh:o/r', { g: 'https://example.com/', 'gh:': 'https://github.com/' }, 'github', 'https://api.github.com'],
  ['mine:r', { 'mine:': 'git@Work:o/' }, 'github', 'https://api.github.com'],
  ['https://github.com/o/r', { 'https://github.com/': '/srv/mirror/' }, 'github', 'https://api.github.com'],
  ['git@office:o/r.git', {}, 'local', 'https://git.example.com/api/v3'],
  ['git@git.example.com:o/r.git', {}, 'local', 'https://git.example.com/api/v3'],
])('%s with insteadOf %j is a %s forge, and as GitHub has its API at %s', async ([url, rules, kind, api]) => {
  const root = tempDir();
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root });
  writeFiles(root, { 'ssh config': SSH_CONFIG });
  git('init', '--quiet');
  git('remote', 'add', 'origin', url);
  git('config', 'core.sshCommand', `ssh -F '${root}/ssh config'`);
  for (const [from, to] of Object.entries(rules)) git('config', `url.${to}.insteadOf`, from);

  const { remote } = await findCheckout(root);
  expect(forgeKind({ forge: {} }, remote)).toBe(kind);
  expect(findAddress(GITHUB, {}, remote)).toMatchObject({ api, owner: 'o', repo: 'r' });
});
