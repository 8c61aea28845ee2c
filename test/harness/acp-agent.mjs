// An agent that speaks the Agent Client Protocol and plays the script in its first argument. It keeps what it was sent.
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const file = process.argv[2];
const { session = {}, sessionError, unknown, turns = [] } = JSON.parse(readFileSync(file, 'utf8'));
const keep = (message) => appendFileSync(`${file}.heard`, `${JSON.stringify(message)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (fields) => send({ method: 'session/update', params: { sessionId: 's', update: fields } });
const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
let answered;

async function play(id) {
  for (const step of turns.shift()) {
    const text = typeof step === 'string' ? step : step.thought;
    const sessionUpdate = step.thought ? 'agent_thought_chunk' : 'agent_message_chunk';
    if (text) update({ sessionUpdate, content: { type: 'text', text } });
    if (step.update) update(step.update);
    if (step.ask) {
      const toolCallId = step.ask;
      update({ sessionUpdate: 'tool_call', toolCallId, title: `to ${step.ask}`, kind: step.ask });
      send({
        id: toolCallId,
        method: 'session/request_permission',
        params: { sessionId: 's', toolCall: { toolCallId }, options },
      });
      await new Promise((resolve) => (answered = resolve));
    }
    if (step.exit !== undefined) return process.stdout.write('', () => process.exit(step.exit));
    if (step.hang) return undefined;
    if (step.error ?? step.result) return send({ id, ...step });
  }
  return send({ id, result: { stopReason: 'end_turn' } });
}

keep({ argv: process.argv.slice(3), env: process.env });
console.log('A banner that is no JSON');
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  const { id, method } = message;
  keep(message);
  if (method === undefined) answered();
  else if (method === unknown) send({ id, error: { code: -32601, message: 'Method not found' } });
  else if (method === 'session/prompt') void play(id);
  else if (method !== 'session/new') send({ id, result: method === 'initialize' ? { protocolVersion: 1 } : {} });
  else send(sessionError ? { id, error: sessionError } : { id, result: { sessionId: 's', ...session } });
}
