import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';

/** What happens to the next `times` requests whose line matches `on`, such as `POST OpenPulls`. */
export interface Fault {
  on: RegExp;
  times?: number;
  /** Lets this many matching requests through first. */
  skip?: number;
  /** Runs just before the request is handled. */
  before?: () => unknown;
  /** Answers in place of handling it. */
  reply?: { status: number; body?: unknown; headers?: Record<string, string> };
  /** Handles it, and then sends half of the reply, closes the connection, or never answers. */
  wire?: 'cut' | 'drop' | 'hang';
}

interface Service {
  bare: string;
  /** The path of the repository's URL. */
  gitPath: string;
  mayPush(token: string): boolean;
  onPush(): void;
  /** Names an API request, for `requests` and for faults. */
  lineOf(method: string, url: string, body: Buffer): string;
  answer(
    url: string,
    init: { method: string; body?: Buffer<ArrayBuffer> },
    token: string,
  ): Response | Promise<Response>;
}

/** A forge on loopback: its API, and git over HTTP. It stops with the test. */
export async function fakeServer(service: Service) {
  /** One line for each API request. */
  const requests: string[] = [];
  const faults: Fault[] = [];

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const body = await buffer(request);
    const { method = '', url = '' } = request;
    if (url.startsWith(`${service.gitPath}/`)) {
      if (service.mayPush(tokenOf(request))) return serveGit(service, request, body, response);
      return void response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    }
    const line = service.lineOf(method, url, body);
    requests.push(line);
    const fault = takeFault(faults, line);
    await fault?.before?.();
    const reply = fault?.reply
      ? Response.json(fault.reply.body ?? {}, fault.reply)
      : await service.answer(url, { method, body: body.length > 0 ? body : undefined }, tokenOf(request));

    if (fault?.wire === 'hang') return;
    if (fault?.wire === 'drop') return void response.destroy();
    const bytes = Buffer.from(await reply.arrayBuffer());
    response.writeHead(reply.status, { ...Object.fromEntries(reply.headers), 'content-length': bytes.length });
    if (fault?.wire === 'cut') response.write(bytes.subarray(0, bytes.length / 2), () => response.destroy());
    else response.end(bytes);
  }

  const server = createServer((request, response) => void handle(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, url: origin + service.gitPath, requests, faults, stop };
}

function takeFault(faults: Fault[], line: string) {
  const fault = faults.find(({ on, times = 1 }) => times > 0 && on.test(line));
  if (!fault) return undefined;
  if (fault.skip) {
    fault.skip--;
    return undefined;
  }
  fault.times = (fault.times ?? 1) - 1;
  return fault;
}

function tokenOf({ headers }: IncomingMessage) {
  const [scheme, value = String(headers['private-token'])] = (headers.authorization ?? '').split(' ');
  return scheme === 'Basic' ? atob(value).replace(/^[^:]*:/, '') : value;
}

/** Git's smart protocol is two programs, each run once a request. */
async function serveGit(forge: Service, request: IncomingMessage, body: Buffer, response: ServerResponse) {
  const service = request.url!.endsWith('receive-pack') ? 'receive-pack' : 'upload-pack';
  const advertising = request.method === 'GET';
  const child = spawn('git', [service, '--stateless-rpc', ...(advertising ? ['--advertise-refs'] : []), forge.bare]);
  child.stdin.on('error', () => {}).end(request.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body);
  const output = await buffer(child.stdout);
  if (service === 'receive-pack' && !advertising) forge.onPush();
  response.writeHead(200, {
    'content-type': `application/x-git-${service}-${advertising ? 'advertisement' : 'result'}`,
  });
  const greeting = `# service=git-${service}\n`;
  if (advertising) response.write(`${(greeting.length + 4).toString(16).padStart(4, '0')}${greeting}0000`);
  response.end(output);
}
