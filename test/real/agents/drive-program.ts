// Runs inside the namespace: one run of one pinned program against the scripted model.
import { existsSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import type { Role } from '../../../src/model/agent.ts';
import { membersOf, newMarker } from '../../../src/os/process-tree.ts';
import { ask } from '../../harness/ask.ts';
import { inTurns, startModelServer, type Turn } from '../../harness/model-server.ts';
import { type Kind, pinnedHarness } from './programs.ts';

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
}

const {
  kind,
  cwd,
  turns,
  role,
  prompt = 'Do the task.',
  stopOn,
  record,
  ...rest
} = (await json(process.stdin)) as Scenario & { modules: string };
const server = await startModelServer(inTurns(turns));
const harness = pinnedHarness(kind, rest.modules, server.url, rest.subscription);
const wrapper = record === undefined ? undefined : ['bash', '-o', 'pipefail', '-c', '"$@" | tee "$0"', record];

const stop = new AbortController();
setInterval(() => stopOn !== undefined && existsSync(stopOn) && stop.abort(), 50).unref();
setTimeout(() => stop.abort(), 150_000).unref();
const marker = newMarker();
const reply = await ask({ ...harness, wrapper }, { cwd, role, prompt, signal: stop.signal, env: { [marker]: '1' } });
server.close();

const { requests } = server;
const survivors = membersOf({ marker, seen: [] }).length;
const sent = JSON.stringify(requests.at(-1)?.body);
console.log(JSON.stringify({ ...reply, survivors, sent, requests: requests.length, tools: requests[0]?.tools }));
