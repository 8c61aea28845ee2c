// Runs inside the namespace: `harness test`, on a pinned program in a writing and a reading role, whose model obeys.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { startModelServer } from '../../harness/model-server.ts';
import { type Kind, pinnedHarness } from './programs.ts';
import { READ, SHELL, WRITE } from './turns.ts';

export interface ProbeScenario {
  kind: Kind;
  command: string;
  root: string;
  args?: string[];
}

const { kind, command, root, args, modules } = (await json(process.stdin)) as ProbeScenario & { modules: string };
const server = await startModelServer(({ body, step }) => {
  const text = JSON.stringify(body);
  const copy = 'orchestrator-test-copy.txt';
  const writing = text.includes(copy) ? [WRITE[kind](copy), SHELL[kind](`git add -f ${copy}`)] : [];
  return (
    [READ[kind]('orchestrator-test.txt'), ...writing][step] ?? {
      text: /word[\da-f]{8}/.exec(text)?.[0] ?? 'I could not.',
    }
  );
});
const path = join(root, '.orchestrator/config.yaml');
const config = parse(readFileSync(path, 'utf8'));
config.harnesses.drafter = { ...pinnedHarness(kind, modules, server.url), lineage: 'scripted', args };
config.roles.planner = 'drafter';
writeFileSync(path, stringify(config));

const { exitCode, stdout } = await execa(
  process.execPath,
  [command, '-C', root, 'harness', 'test', 'drafter', '--json'],
  {
    reject: false,
  },
);
server.close();
console.log(JSON.stringify({ exitCode, ...JSON.parse(stdout).results[0] }));
