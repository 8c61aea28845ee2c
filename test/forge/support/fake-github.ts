import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { tempDir } from '../../support/temp.ts';
import type { Site } from '../hosted-contract.ts';
import type { Viewer } from './github-graphql.ts';
import { githubRoutes } from './github-rest.ts';
import { GithubState } from './github-state.ts';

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

const TOKENS = {
  owner: 'made-up-token-of-the-owner',
  reader: 'made-up-token-of-a-reader',
  fineGrained: 'made-up-fine-grained-token',
  app: 'made-up-token-of-an-app',
  noScopes: 'made-up-token-with-no-scopes',
  wrongScopes: 'made-up-token-for-gists',
} satisfies Record<Viewer, string>;

export type FakeGithub = Awaited<ReturnType<typeof fakeGithub>>;

/** GitHub on loopback: its API and git over HTTP, for the empty repository owner/repo. It stops with the test. */
export async function fakeGithub(bare?: string) {
  const state = new GithubState(bare ?? join(tempDir(), 'repo.git'));
  if (!bare) state.git('init', '--quiet', '--bare', '--template=', '--initial-branch=main');
  const routes = githubRoutes(state);
  /** One line for each API request. */
  const requests: string[] = [];
  const faults: Fault[] = [];

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const body = await buffer(request);
    const { method, url = '' } = request;
    const viewer = viewerOf(request);
    if (url.startsWith('/owner/repo.git/')) {
      if (viewer === 'owner' || viewer === 'app') return serveGit(state, request, body, response);
      return void response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    }
    const operation = url === '/api/graphql' && /(?:query|mutation) (\w+)/.exec(body.toString())?.[1];
    const line = `${method} ${operation || url.replace('/api/v3/repos/owner/repo', '')}`;
    requests.push(line);
    const fault = takeFault(faults, line);
    await fault?.before?.();
    const canned = fault?.reply ?? (viewer ? undefined : { status: 401, body: { message: 'Bad credentials' } });
    const reply = canned
      ? Response.json(canned.body ?? {}, canned)
      : await routes.request(url, { method, body: body.length > 0 ? body : undefined }, { viewer: viewer! });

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
  const tokens = { ...TOKENS, expired: 'made-up-expired-token' };
  const url = `${origin}/owner/repo.git`;
  return { kind: 'github' as const, origin, url, tokens, state, site: siteOf(state), requests, faults, stop };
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

function viewerOf({ headers }: IncomingMessage) {
  const [scheme, value = ''] = (headers.authorization ?? '').split(' ');
  const token = scheme === 'Basic' ? atob(value).replace('x-access-token:', '') : value;
  return (Object.keys(TOKENS) as Viewer[]).find((viewer) => TOKENS[viewer] === token);
}

/** Git's smart protocol is two programs, each run once a request. */
async function serveGit(state: GithubState, request: IncomingMessage, body: Buffer, response: ServerResponse) {
  const service = request.url!.endsWith('receive-pack') ? 'receive-pack' : 'upload-pack';
  const advertising = request.method === 'GET';
  const child = spawn('git', [service, '--stateless-rpc', ...(advertising ? ['--advertise-refs'] : []), state.bare]);
  child.stdin.on('error', () => {}).end(request.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body);
  const output = await buffer(child.stdout);
  if (service === 'receive-pack' && !advertising) state.forgetRefs();
  response.writeHead(200, {
    'content-type': `application/x-git-${service}-${advertising ? 'advertisement' : 'result'}`,
  });
  const greeting = `# service=git-${service}\n`;
  if (advertising) response.write(`${(greeting.length + 4).toString(16).padStart(4, '0')}${greeting}0000`);
  response.end(output);
}

function siteOf(state: GithubState): Site {
  return {
    report(sha, name, result) {
      const word = result === 'pending' ? 'IN_PROGRESS' : result.toUpperCase();
      const suite = state.suites.find((each) => each.sha === sha && each.workflow === name);
      if (suite) state.progress(suite, { [name]: word });
      else
        state.run(
          sha,
          { [name]: word },
          { workflow: name, event: sha === state.tip('main') ? 'push' : 'pull_request' },
        );
    },
    protect: (rule) => Object.assign(state.protection, rule),
    review(number, login, says, body) {
      const opinion = says === 'approve' ? 'APPROVED' : 'CHANGES_REQUESTED';
      const pull = state.pull(number);
      const more = { commit_id: state.head(pull), onLine: says === 'object' ? 'Here' : undefined };
      pull.reviews.push({ id: state.id(), login, writer: login === 'writer', state: opinion, body, ...more });
    },
    comment: (number, login, body) => state.comment(number, login, body),
    comments: (number) => state.pull(number).comments?.map(({ body }) => body) ?? [],
    open: (branch, title) => state.open({ branch, title }).number,
    openFromFork: (branch, title) => state.open({ branch, title, fork: true, fixedHead: state.tip('main') }).number,
    label: (number, name) => state.pull(number).labels.push(name),
    makeDraft: (number) => (state.pull(number).draft = true),
    close: (number) => state.end(state.pull(number), 'CLOSED'),
    retarget: (number, base) => (state.pull(number).base = base),
    mergeByHand: (number) => state.squash(state.pull(number)),
    forbidSquash: () => (state.settings.squash = false),
    text: (number) => state.pull(number),
    statuses: (sha) =>
      Object.fromEntries(state.latestStatuses(sha).map((each) => [each.context, each.state.toLowerCase()])),
  };
}
