// Runs inside the namespace: the built command takes a repository to idle, with a pinned program in the given roles.
import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { inTurns, startModelServer, type Turn } from '../../harness/model-server.ts';
import { type Kind, pinnedHarness } from './programs.ts';

export interface TaskScenario {
  kind: Kind;
  command: string;
  root: string;
  /** The program implements, and with `planning` plans first, which is a role that only reads. */
  turns: Turn[];
  planning?: Turn[];
  /** It is the tester, and no more. */
  tests?: boolean;
  /** The namespace makes this process root, and this runs the command as somebody else. */
  asUser?: boolean;
}

const { kind, command, root, turns, planning, tests, asUser, modules } = (await json(process.stdin)) as TaskScenario & {
  modules: string;
};
const plans = (body: object) => planning !== undefined && !JSON.stringify(body).includes('RESULT: done');
const server = await startModelServer((request) => inTurns(plans(request.body) ? planning! : turns)(request));
const path = join(root, '.orchestrator/config.yaml');
const config = parse(readFileSync(path, 'utf8'));
config.harnesses.drafter = { ...pinnedHarness(kind, modules, server.url), lineage: 'scripted' };
if (planning) config.roles.planner = 'drafter';
if (tests) config.roles.tester = 'drafter';
writeFileSync(path, stringify(config));
// Whoever has used Claude Code has this file, which in the sandbox can be written but not replaced.
writeFileSync(join(homedir(), '.claude.json'), '{}');

const user = asUser ? ['unshare', '--map-user=1000', '--map-group=1000'] : [];
const { exitCode, all } = await execa('env', [...user, process.execPath, command, 'run', '--until-idle'], {
  cwd: root,
  all: true,
  reject: false,
  timeout: 200_000,
});
server.close();
const last = (planner: boolean) =>
  JSON.stringify(server.requests.findLast(({ body }) => plans(body) === planner)?.body);
console.log(JSON.stringify({ exitCode, output: all, implementer: last(false), planner: last(true) }));
