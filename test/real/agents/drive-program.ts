// Runs inside the namespace: one run of one pinned program against the scripted model.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { json } from 'node:stream/consumers';
import type { Role, SpendLimit } from '../../../src/model/agent.ts';
import { membersOf, newMarker } from '../../../src/os/process/tree.ts';
import { ask } from '../../harness/ask.ts';
import { inTurns, startModelServer, type Turn } from '../../harness/model-server.ts';
import { type Kind, pinnedHarness, writeHome } from './programs.ts';

export interface Scenario {
  kind: Kind;
  cwd: string;
  turns: Turn[];
  role?: Role;
  prompt?: string;
  subscription?: boolean;
  /** The run is ended, as a deadline would end it, once this file exists. */
  stopOn?: string;
  /** A file for the program's own output. */
  record?: string;
  /** Keys to add to the harness, or to put in place of its own. */
  keys?: object;
  limits?: object;
  /** The dollars that the budget has left. */
  usdLeft?: number;
  /** Files for its home. In them, in `variables` and in `turns`, $URL is the scripted model's address and $HOME that home. */
  home?: Record<string, string>;
  /** The orchestrator's environment, in place of the made-up key. */
  variables?: Record<string, string>;
}

const {
  kind,
  cwd,
  turns,
  role,
  prompt = 'Do the task.',
  stopOn,
  record,
  keys,
  limits,
  usdLeft,
  home = {},
  variables,
  ...rest
} = (await json(process.stdin)) as Scenario & { modules: string };
const server = await startModelServer((request) => inTurns(JSON.parse(filled(JSON.stringify(turns))))(request));
const filled = (text: string): string => text.replaceAll('$URL', server.url).replaceAll('$HOME', homedir());
const harness = pinnedHarness(kind, rest.modules, server.url, rest.subscription);
for (const [path, text] of Object.entries(home)) writeHome(path, filled(text));
if (variables) {
  delete process.env.ANTHROPIC_API_KEY;
  for (const [name, value] of Object.entries(variables)) process.env[name] = filled(value);
}
const wrapper = record === undefined ? undefined : ['bash', '-o', 'pipefail', '-c', '"$@" | tee "$0"', record];

const stop = new AbortController();
setInterval(() => stopOn !== undefined && existsSync(stopOn) && stop.abort(), 50).unref();
setTimeout(() => stop.abort(), 150_000).unref();
const marker = newMarker();
const limit: SpendLimit = {
  usdLeft,
  passedBy: ({ usd }) => (usd >= (usdLeft ?? Infinity) ? { cause: 'limit', detail: 'over budget' } : undefined),
};
const reply = await ask(
  { ...harness, wrapper, ...keys },
  { cwd, role, prompt, limits, limit, signal: stop.signal, env: { [marker]: '1' } },
);
server.close();

const { requests } = server;
const survivors = membersOf({ marker, seen: [] }).length;
const sent = JSON.stringify(requests.at(-1)?.body);
console.log(
  JSON.stringify({
    ...reply,
    survivors,
    sent,
    requests: requests.length,
    tools: requests[0]?.tools,
    headers: requests.at(-1)?.headers,
  }),
);
