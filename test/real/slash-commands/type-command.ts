// Runs inside the namespace: installs the slash commands, types each into a pinned program, and prints what the model got.
import { homedir } from 'node:os';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import type { SkillHost } from '../../../src/setup/skills.ts';
import { startModelServer } from '../../harness/model-server.ts';
import { pinnedHarness } from '../agents/programs.ts';

async function main() {
  const { kind, command, modules } = (await json(process.stdin)) as {
    kind: SkillHost;
    command: string;
    modules: string;
  };
  const server = await startModelServer(() => ({ text: 'Done.' }));
  const harness = pinnedHarness(kind, modules, server.url);
  await execa(process.execPath, [command, 'skills', 'install', '--for', kind]);

  const [program, ...first] = harness.command;
  const env = Object.fromEntries((harness.env ?? []).map((entry) => entry.split('=')));
  for (const [name, argument] of [
    ['roadmap-orchestrator', '--dry-run'],
    ['plan-loop', 'docs/plan.md'],
  ]) {
    const typed =
      kind === 'opencode' ? ['run', '--title', 't', '--command', name, '--', argument] : ['-p', `/${name} ${argument}`];
    const args = [...first, typed[0], '--model', harness.model, ...typed.slice(1)];
    await execa(program, args, {
      cwd: homedir(),
      env: { ...env, DISABLE_AUTOUPDATER: '1', OPENCODE_DISABLE_AUTOUPDATE: '1' },
      stdin: 'ignore',
      timeout: 100_000,
    });
  }
  server.close();
  console.log(JSON.stringify([...new Set(JSON.stringify(server.requests).match(/orchestrator (tick|run) [^\\]*/g))]));
}

await main();
