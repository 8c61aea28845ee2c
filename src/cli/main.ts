#!/usr/bin/env node
import { CommanderError } from 'commander';
import { InputError, messageOf } from '../model/errors.ts';
import { printable } from '../model/text.ts';
import { buildProgram } from './program.ts';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', () => undefined);

try {
  const program = await buildProgram(process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    process.stderr.write(`${printable(messageOf(error))}\n`);
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
}
// Libraries leave timers behind, so the process ends itself once its output is out.
process.stderr.write('', () => process.stdout.write('', () => process.exit()));
