import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { openForge } from '../../../src/forge/registry.ts';
import { pushBranch } from '../../../src/git/remote.ts';
import { needing } from '../../support/component.ts';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { addTools, toolsInstalled } from './tools.ts';

const test = needing('The commit tools', toolsInstalled);
const TOKEN = 'made-up-token-of-an-app';

test("Git LFS is given the token, and keeps it neither in its log of a failure nor in the owner's helper", async () => {
  const sent = new Set<string>();
  const server = createServer((request, response) => {
    if (request.url.includes('/lfs/')) sent.add(request.headers.authorization);
    // A success has a helper store what it gave.
    const isBatch = request.url.endsWith('/batch');
    response.writeHead(isBatch ? 500 : 200, { 'content-type': 'application/vnd.git-lfs+json' }).end('{}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/o/r.git`;

  const p = project({});
  addTools(p);
  const stored = join(p.home, 'credentials');
  p.git('config', 'credential.helper', `store --file "${stored}"`);
  p.git('remote', 'set-url', 'origin', url);
  p.git('lfs', 'install', '--local');
  p.git('lfs', 'track', '*.bin');
  writeFiles(p.root, { 'a.bin': 'a' });
  p.git('add', '--all');
  p.git('commit', '--message', 'Add a file');

  const forge = { kind: 'gitea', token_command: [process.execPath, '--print', `"${TOKEN}"`] };
  const config = { forge, ci: 'none' } as Parameters<typeof openForge>[0];
  const { checkout } = await openForge(config, { root: p.root, remote: { name: 'origin', url } });
  await expect(pushBranch(checkout, 'topic', p.git('rev-parse', 'HEAD'))).rejects.toThrow(/Server error/);

  const basic = btoa(`x-access-token:${TOKEN}`);
  expect([...sent]).toEqual([`Basic ${basic}`]);
  const logs = join(p.root, '.git/lfs/logs');
  const logged = readdirSync(logs).map((name) => readFileSync(join(logs, name), 'utf8'));
  expect(logged.join('')).toContain('GIT_CONFIG_COUNT');
  expect(logged.join('')).not.toMatch(new RegExp(`${TOKEN}|${basic}`));
  expect(existsSync(stored)).toBe(false);
});
