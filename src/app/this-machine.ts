import { resolve } from 'node:path';
import type { Config } from '../config/config.ts';
import type { Machine } from '../engine/ports.ts';
import { masked, secretsOf } from '../harness/secrets.ts';
import { showCommand } from '../model/command.ts';
import { oneLine, tail } from '../model/text/text.ts';
import { lockFileHolder } from '../os/locks/lock-file.ts';
import { machineLockHolder } from '../os/locks/machine-lock.ts';

export function thisMachine(root: string, config: Config, platform = process.platform): Machine {
  return {
    async guard() {
      // Half the tick's time, so that a guard that hangs is named as the cause.
      const signal = AbortSignal.timeout(Math.ceil(config.limits.tick_timeout / 2));
      for (const guard of config.guards) {
        const { runProgram } = await import('../os/process/run-program.ts');
        let output = '';
        const onOutput = (text: string): void => void (output = (output + text).slice(-4000));
        // To find what a guard has left running, Windows would start PowerShell in every tick.
        const options = { cwd: root, env: process.env, signal, onOutput, keepChildren: platform === 'win32' };
        const { exitCode, aborted } = await runProgram(guard, options);
        const said = oneLine(tail(masked(output, secretsOf(config)), 300));
        if (exitCode !== 0 || aborted)
          return `the guard ${showCommand(guard)} ${aborted ? 'timed out' : 'failed'}${said && `: ${said}`}`;
      }
      return undefined;
    },
    async hardwareHolder() {
      const gate = config.hardware;
      if (!gate || gate.runner !== undefined) return undefined;
      return (
        (await machineLockHolder(gate.lock)) ??
        (gate.lock_file === undefined ? undefined : lockFileHolder(resolve(root, gate.lock_file)))
      );
    },
  };
}
