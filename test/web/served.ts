import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { COMMAND } from '../support/project.ts';

interface Sent {
  method?: string;
  /** The admin's unless given. null sends none. */
  token?: string | null;
  headers?: Record<string, string>;
  /** Text is sent as it is. */
  body?: unknown;
}

/** Runs the built `serve` on a free port until the test ends. */
export async function served({ root, env }: { root: string; env: Record<string, string> }, ...args: string[]) {
  const server = execa(process.execPath, [COMMAND, 'serve', '--port', '0', ...args], {
    cwd: root,
    env,
    extendEnv: false,
    reject: false,
  });
  const stop = async () => {
    server.kill();
    await server;
  };
  onTestFinished(stop);
  const failed = server.then(({ stderr }) => Promise.reject(new Error(`serve ended: ${stderr}`)));
  const [link] = (await Promise.race([once(createInterface(server.stdout), 'line'), failed])) as string[];
  const { origin, searchParams } = new URL(link);
  const admin = searchParams.get('token');

  // Not fetch, which will not send a Host header of the caller's choosing.
  const send = async (path: string, { token = admin, body, headers, method = body ? 'POST' : 'GET' }: Sent = {}) => {
    const sent = request(origin + path, {
      method,
      agent: false,
      headers: {
        ...(token !== null && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    sent.end(typeof body === 'string' ? body : JSON.stringify(body));
    const [response] = await once(sent, 'response');
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  };
  return { link, origin, admin, send, stop };
}
