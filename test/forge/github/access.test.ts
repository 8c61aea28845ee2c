import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import type { ForgeConfig } from '../../../src/config/forge.ts';
import { openForge } from '../../../src/forge/registry.ts';
import { remoteTip } from '../../../src/git/remote.ts';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { emptyCheckout } from '../support/clone.ts';
import { githubWithPull } from '../support/github-rig.ts';

afterEach(() => void vi.unstubAllEnvs());

const QUERY = { base: 'main', tracked: [] };
const node = (script: string) => [process.execPath, '-e', script];

async function opened(
  config: ForgeConfig,
  files: (tokens: Record<string, string>) => Record<string, string> = () => ({}),
) {
  const github = await githubWithPull();
  const checkout = await emptyCheckout(github.url);
  writeFiles(checkout.root, files(github.tokens));
  return { ...github, ...(await openForge({ forge: { kind: 'github', ...config }, ci: 'auto' }, checkout)) };
}

test('a token that has expired is replaced by token_command, for git too', async () => {
  const token_command = node("console.log(fs.readFileSync('token', 'utf8'))");
  const { forge, checkout, tokens, base } = await opened({ token_command }, ({ expired }) => ({ token: expired }));
  await expect(forge.observe(QUERY)).rejects.toThrow(/401.*forge\.token_command has expired/);
  writeFiles(checkout.root, { token: `${tokens.app}\r\n` });
  expect((await forge.observe(QUERY)).base.sha).toBe(base);
  expect(await remoteTip(checkout, 'main')).toBe(base);
});

test.for([
  ["console.error('no route for ghs_0123456789abcdefghij'); process.exit(7)", /code 7 \(no route for \*\*\*\)/],
  ['console.log(\'{ "token": "x" }\')', /token_command printed more than a token\. It must/],
  ['0', /printed nothing/],
] as const)('the token_command %s is an outage, and no request is made', async ([script, message]) => {
  const { forge, requests } = await opened({ token_command: node(script) });
  await expect(forge.observe(QUERY)).rejects.toMatchObject({
    needsOwner: false,
    message: expect.stringMatching(message),
  });
  expect(requests).toEqual([]);
});

/** A proxy on loopback that takes every request and tunnel to `port`, whichever host they name. */
async function proxyTo(port: number) {
  const seen: string[] = [];
  const server = createServer((from, to) => {
    seen.push(`${from.method} ${from.url}`);
    const options = {
      host: '127.0.0.1',
      port,
      path: new URL(from.url!).pathname,
      method: from.method,
      headers: from.headers,
    };
    from.pipe(request(options, (reply) => reply.pipe(to.writeHead(reply.statusCode!, reply.headers))));
  }).on('connect', ({ url }, socket) => {
    seen.push(`CONNECT ${url}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket
      .on('error', () => {})
      .pipe(connect(port, '127.0.0.1').on('error', () => {}))
      .pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test('HTTP_PROXY is used, even as a bare host and port, unless NO_PROXY names the forge', async () => {
  const { origin, url, tokens } = await githubWithPull();
  const { seen, address } = await proxyTo(Number(new URL(origin).port));
  vi.stubEnv('GH_ENTERPRISE_TOKEN', tokens.owner);
  vi.stubEnv('http_proxy', address);
  for (const exempt of ['example.com', '127.0.0.1']) {
    vi.stubEnv('no_proxy', exempt);
    const { forge } = await openForge(
      { forge: { kind: 'github' }, ci: 'auto' },
      { root: '.', remote: { name: 'origin', url } },
    );
    expect((await forge.observe(QUERY)).pulls).toHaveLength(1);
    expect(seen).toEqual([`POST ${origin}/api/graphql`]);
  }
});

test.skipIf(process.platform === 'win32')('the built command reaches an https forge through HTTPS_PROXY', async () => {
  const { origin, tokens, requests } = await githubWithPull();
  const p = project();
  const [key, cert] = [join(p.home, 'key.pem'), join(p.home, 'cert.pem')];
  const flags = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' ');
  execFileSync('openssl', [...flags, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const tls = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) =>
    socket
      .on('error', () => {})
      .pipe(connect(Number(new URL(origin).port), '127.0.0.1').on('error', () => {}))
      .pipe(socket),
  );
  await once(tls.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void tls.close());
  const { seen, address } = await proxyTo((tls.address() as AddressInfo).port);
  // The fake itself speaks no TLS, so only the proxy can get through.
  const host = `localhost:${new URL(origin).port}`;
  p.configure({ base: 'main', forge: { kind: 'github', url: `https://${host}`, repo: 'owner/repo' } });
  Object.assign(p.env, { HTTPS_PROXY: `http://${address}`, NODE_EXTRA_CA_CERTS: cert, GITHUB_TOKEN: tokens.owner });

  expect(await p.run('tick', '--dry-run')).toMatchObject({ code: 0, stderr: '' });
  expect([seen, requests]).toEqual([[`CONNECT ${host}`], ['POST OpenPulls']]);
});
