// Runs inside the namespace: the built command takes a repository to idle with Claude Code in every role.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { type ModelRequest, startModelServer, type Turn } from '../../harness/model-server.ts';
import { pinnedHarness } from './programs.ts';

const { command, root, roadmap, modules } = (await json(process.stdin)) as Record<
  'command' | 'root' | 'roadmap' | 'modules',
  string
>;

/** Each task leaves a file that lists the ones that it found there, which shows what it was built on. */
function model({ body, tools, step }: ModelRequest): Turn {
  const task = /## The task: (\w+)/.exec(JSON.stringify(body.messages))?.[1];
  if (!tools.includes('Bash')) return { text: 'The diff does what the task asks.\n\n**VERDICT: SIGN-OFF**' };
  if (step > 0) return { text: 'RESULT: done' };
  return {
    tool: 'Bash',
    input: { command: `mkdir -p slices && touch slices/${task} && ls slices | tee slices/${task}` },
  };
}

const server = await startModelServer(model);
const claude = pinnedHarness('claude', modules, server.url);
const config = {
  roadmap,
  checks: ['ls slices'],
  review: { independence: 'model' },
  harnesses: { sonnet: claude, opus: { ...claude, model: 'opus' } },
  roles: { implementer: 'sonnet', reviewer: 'opus' },
};
writeFileSync(join(root, '.orchestrator/config.yaml'), stringify(config));
const { exitCode, all } = await execa(process.execPath, [command, 'run', '--until-idle'], {
  cwd: root,
  all: true,
  reject: false,
  timeout: 300_000,
});
server.close();
console.log(JSON.stringify({ exitCode, output: all }));
