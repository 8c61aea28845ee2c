import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { BaseEvent, RunAgentInput } from '@ag-ui/core';
import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { EventEncoder } from '@ag-ui/encoder';

export const AG_UI_TOKEN = 'made-up-bearer-token';

/** An AG-UI endpoint on loopback, which validates its input and encodes its events with the protocol's own packages. */
export async function startAgUiServer(run: (input: RunAgentInput, send: (event: object) => void) => unknown) {
  const inputs: RunAgentInput[] = [];
  const server = createServer((request, response) => {
    if (request.headers.authorization !== `Bearer ${AG_UI_TOKEN}`)
      return void response.writeHead(401).end('Who are you?');
    void json(request).then(async (body) => {
      const input = RunAgentInputSchema.parse(body) as RunAgentInput;
      inputs.push(input);
      const encoder = new EventEncoder({ accept: request.headers.accept });
      response.writeHead(200, { 'content-type': encoder.getContentType() });
      await run(input, (event) => response.write(encoder.encode(event as BaseEvent)));
      response.end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, inputs, close };
}
