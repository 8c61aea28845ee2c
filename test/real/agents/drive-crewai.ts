// Runs inside the namespace: the built command -> AG-UI -> CrewAI's adapter -> the example's flow -> the scripted model.
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { ask } from '../../harness/ask.ts';
import { inTurns, startModelServer, type Turn } from '../../harness/model-server.ts';

const { command, root, python, example, turns } = (await json(process.stdin)) as Record<string, string> & {
  turns: Turn[];
};
let status: number | undefined;
const model = await startModelServer((request) => (status ? { status } : inTurns(turns)(request)));
const env = {
  MODEL: 'openai/scripted',
  OPENAI_BASE_URL: `${model.url}/v1`,
  OPENAI_API_KEY: 'made-up',
  // There is no network to report to, or to fetch prices from.
  OTEL_SDK_DISABLED: 'true',
  CREWAI_TRACING_ENABLED: 'false',
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
};
const crew = execa(python, ['-m', 'uvicorn', 'flow:app', '--port', '8001', '--app-dir', example], {
  env,
  all: true,
  reject: false,
});
await Promise.race([
  crew,
  new Promise((resolve) => crew.all.on('data', (text) => String(text).includes('Uvicorn running') && resolve(true))),
]);

const ran = await execa(process.execPath, [command, 'run', '--until-idle'], {
  cwd: root,
  all: true,
  reject: false,
  timeout: 200_000,
});
const sent = JSON.stringify(model.requests.at(-1)?.body);
const troubles = [];
for (status of [401, 429, 503])
  troubles.push(await ask({ kind: 'crewai', endpoint_url: 'http://127.0.0.1:8001/' }, { cwd: root }));
crew.kill('SIGKILL');
model.close();
console.log(JSON.stringify({ exitCode: ran.exitCode, output: `${ran.all}\n${(await crew).all}`, sent, troubles }));
