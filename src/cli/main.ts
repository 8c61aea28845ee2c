import { CommanderError } from 'commander';
import { InputError, messageOf } from '../model/errors.ts';
import { printable } from '../model/text/text.ts';
import { buildProgram } from './program.ts';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', () => undefined);

void buildProgram(process.argv.slice(2))
  .then((program) => program.parseAsync())
  .catch(report)
  // Libraries leave timers behind, so the process ends itself once its output is out.
  .finally(() => process.stderr.write('', () => process.stdout.write('', () => process.exit())));

function report(error: unknown): void {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    process.stderr.write(`${printable(messageOf(error))}\n`);
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
}
