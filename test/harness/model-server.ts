import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** One reply of the scripted model. */
export interface Turn {
  text?: string;
  tool?: string;
  input?: object;
  /** Chat completions only: the deltas as one provider sends them, in place of the usual one. */
  deltas?: object[];
  refuse?: boolean;
  hang?: boolean;
  /** The model that it claims to be, if not the one asked for. */
  model?: string;
  status?: number;
  error?: object;
  headers?: Record<string, string>;
}

interface Tool {
  name: string;
  function?: Tool;
  functionDeclarations?: Tool[];
}

interface Body {
  model: string;
  messages: Array<{ role: string; content: string }>;
  tools?: Tool[];
  input?: Array<{ tools?: Tool[] }>;
}

export interface ModelRequest {
  body: Body;
  headers: Record<string, string | string[] | undefined>;
  /** The names of the tools on offer. */
  tools: string[];
  /** How many tool results the conversation holds. */
  step: number;
}

/** Answers with `turns[n]` once the conversation holds n tool results. */
export function inTurns(turns: Turn[]) {
  return ({ step }: ModelRequest) => turns[Math.min(step, turns.length - 1)]!;
}

/** A scripted model on loopback. It speaks Anthropic's messages, OpenAI's responses and chat completions, and Gemini's. */
export async function startModelServer(script: (request: ModelRequest) => Turn) {
  const requests: ModelRequest[] = [];
  const server = createServer((incoming, response) => {
    const { pathname } = new URL(incoming.url!, 'http://model');
    const [, named, method] = /\/models\/(.+):(\w+)$/.exec(pathname) ?? [];
    const wire = WIRES[method ?? pathname.replace(/^\/model\/.+\/invoke.*/, '/v1/messages')];
    if (incoming.method !== 'POST' || !wire) return void response.writeHead(404).end('{}');
    void json(incoming).then((data) => {
      const body = { model: named, ...(data as object) } as Body;
      const step =
        JSON.stringify(body).match(/"type":"(tool_result|function_call_output)"|"role":"tool"|"functionResponse":/g)
          ?.length ?? 0;
      const offered = [body.tools ?? [], (body.input ?? []).flatMap((item) => item.tools ?? [])].flat();
      const request = {
        body,
        step,
        headers: incoming.headers,
        tools: offered.flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool).map(({ name }) => name),
      };
      requests.push(request);
      reply(response, script(request), (turn) => wire(turn, turn.model ?? body.model, `id_${requests.length}`));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close };
}

function reply(response: ServerResponse, turn: Turn, frames: (turn: Turn) => string[]) {
  if (turn.hang) return;
  if (turn.status) {
    response.writeHead(turn.status, { 'content-type': 'application/json', ...turn.headers });
    response.end(
      JSON.stringify({ type: 'error', error: { type: 'error', message: 'scripted failure', ...turn.error } }),
    );
    return;
  }
  response.writeHead(200, { 'content-type': 'text/event-stream', ...turn.headers });
  response.end(frames(turn).join(''));
}

const event = (type: string, data = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;

// Every reply costs 100 tokens in and 10 out.
const WIRES: Record<string, (turn: Turn, model: string, id: string) => string[]> = {
  '/v1/messages': ({ tool, input, text = '', refuse }, model, id) => [
    event('message_start', {
      message: {
        id,
        type: 'message',
        role: 'assistant',
        model,
        content: [],
        usage: { input_tokens: 100, output_tokens: 1 },
      },
    }),
    event('content_block_start', {
      index: 0,
      content_block: tool ? { type: 'tool_use', id: `toolu_${id}`, name: tool, input: {} } : { type: 'text', text: '' },
    }),
    event('content_block_delta', {
      index: 0,
      delta: tool ? { type: 'input_json_delta', partial_json: JSON.stringify(input) } : { type: 'text_delta', text },
    }),
    event('content_block_stop', { index: 0 }),
    event('message_delta', {
      delta: { stop_reason: refuse ? 'refusal' : tool ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: 10 },
    }),
    event('message_stop'),
  ],
  '/v1/responses': ({ tool, input, text, refuse }, _model, id) => [
    event('response.created', { response: { id } }),
    event('response.output_item.done', {
      item: tool
        ? { type: 'function_call', call_id: id, name: tool, arguments: JSON.stringify(input) }
        : {
            type: 'message',
            role: 'assistant',
            id,
            content: [refuse ? { type: 'refusal', refusal: 'No.' } : { type: 'output_text', text }],
          },
    }),
    event('response.completed', {
      response: { id, usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 } },
    }),
  ],
  streamGenerateContent: ({ tool, input, text, refuse }, modelVersion) => {
    const parts = [tool ? { functionCall: { name: tool, args: input } } : { text }];
    const candidates = [{ content: { role: 'model', parts }, finishReason: refuse ? 'SAFETY' : 'STOP' }];
    const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
    return [`data: ${JSON.stringify({ candidates, usageMetadata, modelVersion })}\n\n`];
  },
  '/v1/chat/completions': ({ tool, input, text, refuse, deltas }, model, id) => {
    const call = { index: 0, id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } };
    const finish_reason = refuse ? 'content_filter' : tool ? 'tool_calls' : 'stop';
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
    return [
      ...(deltas ?? [{ role: 'assistant', ...(tool ? { tool_calls: [call] } : { content: text }) }]).map((delta) => ({
        choices: [{ index: 0, delta }],
      })),
      { choices: [{ index: 0, delta: {}, finish_reason }], usage },
    ]
      .map((chunk) => `data: ${JSON.stringify({ id, model, ...chunk })}\n\n`)
      .concat('data: [DONE]\n\n');
  },
};
