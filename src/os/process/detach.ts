import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { packagePath } from '../package-files.ts';

interface Detached {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  /** An open file for its output. */
  output?: number;
}

/** Starts one of the program's own entry points in a session of its own, so that it outlives this process. */
export async function detach(entry: 'orchestrator' | 'supervisor', args: string[], options: Detached): Promise<number> {
  const { cwd, env, output = 'ignore' } = options;
  const child = spawn(process.execPath, [packagePath('dist', `${entry}.js`), ...args], {
    cwd,
    env,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', output, output],
  });
  await once(child, 'spawn');
  child.unref();
  return child.pid ?? 0;
}
