// Runs inside the namespace: harness -> AG-UI -> LangGraph's adapter and server -> graph.mjs -> the scripted model.
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { LangGraphAgent } from '@ag-ui/langgraph';
import { startServer } from '@langchain/langgraph-api/server';
import { AG_UI_TOKEN, startAgUiServer } from '../../harness/ag-ui-server.ts';
import { ask } from '../../harness/ask.ts';
import { inTurns, startModelServer, type Turn } from '../../harness/model-server.ts';

const { cwd, turns, modules } = (await json(process.stdin)) as { cwd: string; turns: Turn[]; modules: string };
const model = await startModelServer(inTurns(turns));
Object.assign(process.env, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: 'made-up', GRAPH_TOKEN: AG_UI_TOKEN });

const graphs = { coder: `${join(modules, '../graph.mjs')}:graph` };
const { host } = await startServer({ host: '127.0.0.1', port: 0, nWorkers: 1, cwd: process.cwd(), graphs });
const endpoint = await startAgUiServer((input, send) =>
  new LangGraphAgent({ deploymentUrl: `http://${host}`, graphId: 'coder' }).run(input).forEach(send),
);

const harness = { kind: 'langgraph', endpoint_url: endpoint.url, auth_env_var: 'GRAPH_TOKEN' };
const reply = await ask(harness, { cwd, signal: AbortSignal.timeout(360_000) });
const result = { ...reply, tools: model.requests[0]?.tools, sent: JSON.stringify(model.requests.at(-1)?.body) };
// The server's workers never stop by themselves.
process.stdout.write(`\n${JSON.stringify(result)}\n`, () => process.exit(0));
