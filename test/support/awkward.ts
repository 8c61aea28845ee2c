import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { COMMAND, type project } from './project.ts';

/** Moves a project's checkout to a folder whose name means something to sh, cron, systemd and XML. */
export function awkwardly(p: ReturnType<typeof project>, name = `it's 100% "$HOME" & <é>`) {
  const root = join(p.home, name);
  renameSync(p.root, root);
  const run = async (...args: string[]) => {
    const options = { cwd: root, env: p.env, extendEnv: false, reject: false, stdin: 'ignore' } as const;
    const { exitCode, stdout, stderr } = await execa(process.execPath, [COMMAND, ...args], options);
    return { code: exitCode, stdout, stderr };
  };
  return { root, run, state: (...parts: string[]) => join(root, '.orchestrator', 'state', ...parts) };
}
