// Runs inside the namespace: the built command drafts a checklist, with a pinned program as its only writer.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { inTurns, startModelServer, type Turn } from '../../harness/model-server.ts';
import { pinnedHarness } from './programs.ts';

const { command, root, turns, modules } = (await json(process.stdin)) as Record<string, string> & { turns: Turn[] };
const server = await startModelServer(inTurns(turns));
const path = join(root, '.orchestrator/config.yaml');
const config = parse(readFileSync(path, 'utf8'));
config.harnesses.drafter = { ...pinnedHarness('claude', modules, server.url), lineage: 'scripted' };
writeFileSync(path, stringify(config));

const ran = await execa(process.execPath, [command, 'draft', 'Greet people'], { cwd: root, reject: false });
server.close();
const { exitCode, stdout, stderr } = ran;
console.log(JSON.stringify({ exitCode, stdout, stderr, asked: JSON.stringify(server.requests.at(-1)?.body) }));
