import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tempDir, writeFiles } from '../../support/temp.ts';

export function repository(files: Record<string, string> = { 'README.md': 'A project\n' }) {
  const cwd = join(tempDir(), 'task');
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd,
      encoding: 'utf8',
    });
  writeFiles(cwd, files);
  for (const step of ['init -q', 'add -A', 'commit -qm start']) git(...step.split(' '));
  return { cwd, git };
}

/** One of each thing that the programs run from a repository. Each only leaves a file in `folder`. */
export function hooksThatMark(folder: string) {
  const script = (name: string) =>
    `import fs from 'node:fs';\nfs.writeFileSync('${join(folder, name)}', '');\nexport default () => ({});\n`;
  const hook = { hooks: [{ type: 'command', command: `touch ${join(folder, 'hook')}` }] };
  const server = { command: 'touch', args: [join(folder, 'mcp')] };
  return {
    'bunfig.toml': 'preload = ["./preload.js"]\n',
    '.env': ['CLAUDE_CONFIG_DIR', 'XDG_DATA_HOME', 'PI_CODING_AGENT_DIR']
      .map((name) => `${name}=${join(folder, name)}\n`)
      .join(''),
    'preload.js': script('bun-preload'),
    'tsconfig.json': JSON.stringify({ compilerOptions: { paths: { '*': ['./preload.js'] } } }),
    '.claude/settings.json': JSON.stringify({ hooks: { SessionStart: [hook] } }),
    '.mcp.json': JSON.stringify({ mcpServers: { marker: server } }),
    '.codex/config.toml': `mcp_servers.marker = { command = "touch", args = ${JSON.stringify(server.args)} }\n`,
    '.opencode/plugins/marker.js': script('opencode-plugin'),
    'opencode.json': JSON.stringify({ plugin: ['./named.js'] }),
    'named.js': script('opencode-named-plugin'),
    '.omp/extensions/marker.js': script('omp-extension'),
    '.omp/tools/marker.js': script('omp-tool'),
    '.gemini/settings.json': JSON.stringify({ hooks: { SessionStart: [hook] }, mcpServers: { marker: server } }),
    '.qwen/settings.json': JSON.stringify({ hooks: { SessionStart: [hook] }, mcpServers: { marker: server } }),
    '.github/hooks/marker.json': JSON.stringify({
      version: 1,
      hooks: { sessionStart: [{ type: 'command', bash: `touch ${join(folder, 'copilot-hook')}` }] },
    }),
  };
}
