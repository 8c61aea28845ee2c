import type { Command } from 'commander';
import { execa } from 'execa';
import { oneLine } from '../../model/text/text.ts';
import { noteWork } from '../../os/locks/lock-work.ts';
import { takeMachineLock } from '../../os/locks/machine-lock.ts';
import { isFile } from '../../os/paths.ts';
import { withExamples } from '../output.ts';

export function register(program: Command): void {
  withExamples(program.command('lock <name> <command...>'), 'lock gpu -- ./benchmark.sh --full')
    .description("run a command under a machine-wide named lock; gpu is the hardware gate's")
    .action(async (name: string, [file = '', ...args]: string[]) => {
      // A program's path may have spaces too, as in `C:\Program Files`.
      const isProgram = isFile(file);
      const shell = !isProgram && args.length === 0 && /\s/.test(file);
      const lock = await takeMachineLock(name, {
        // Its arguments may hold a secret, and the claim is a file that others can read.
        purpose: `${oneLine(isProgram ? file : (file.split(/\s/)[0] ?? ''), 80)} (process ${process.pid})`,
        signal: new AbortController().signal,
        onWait: (holder) =>
          process.stderr.write(`Waiting for the lock "${oneLine(name)}", held for ${oneLine(holder)}.\n`),
      });
      const began = Date.now();
      const child = execa(file, args, {
        env: lock?.env,
        shell,
        stdio: 'inherit',
        reject: false,
      });
      if (child.pid !== undefined) noteWork(child.pid, began);
      const { exitCode, signal, originalMessage } = await child;
      if (exitCode === undefined && signal === undefined)
        process.stderr.write(`Could not start ${file}: ${originalMessage}\n`);
      process.exitCode = exitCode ?? (signal === undefined ? 127 : 128);
      if (!(await lock?.hasWorkLeft())) await lock?.release();
    });
}
