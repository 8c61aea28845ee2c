import { SETUP } from '../../model/allowance.ts';
import type { Command } from '../../model/command.ts';
import { oneLine } from '../../model/text/text.ts';
import { Stopped } from '../context.ts';

/** Ends a job over what no commit would mend. It is no evidence, and costs its task no attempt. */
export function setupFault(detail: string): Stopped {
  const unavailable = { subject: SETUP, cause: 'unknown', detail: oneLine(detail, 600) } as const;
  return new Stopped({ kind: 'unavailable', unavailable, edited: false });
}

/** The command's own program, if it failed because that is not on PATH. A path may be a file that a task has yet to write. */
export function missingProgram(command: Command, output: string): string | undefined {
  const [program = ''] = typeof command === 'string' ? command.split(/\s/) : command;
  if (!/^[\w.+-]+$/.test(program)) return undefined;
  // sh, bash, cmd.exe, and no shell. It comes first, since nothing has run.
  const ways = [
    `: ${program}: not found`,
    `: ${program}: command not found`,
    `'${program}' is not recognized`,
    `Could not start ${program}: it was not found`,
  ];
  const [first = ''] = output.split('\n');
  return ways.some((way) => first.includes(way)) ? program : undefined;
}
