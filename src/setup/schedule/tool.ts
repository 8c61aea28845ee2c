import { execa } from 'execa';
import { InputError } from '../../model/errors.ts';
import { oneLine } from '../../model/text/text.ts';
import { MINUTE } from '../../model/time.ts';
import { findProgram } from '../../os/paths.ts';

export interface Answer {
  ok: boolean;
  /** A character for each byte, so that what is written back is the same in any encoding. */
  stdout: string;
  said: string;
}

/** Asks one of a scheduler's own programs. */
export async function askTool(name: string, args: string[], input: string | Uint8Array = ''): Promise<Answer> {
  const program = findProgram(name);
  if (program === undefined)
    throw new InputError(
      `${name} is not on PATH. Install it, choose another --driver, or keep orchestrator run going instead.`,
    );
  const { failed, stdout, stderr, shortMessage } = await execa(program, args, {
    input,
    env: { LC_ALL: 'C' },
    encoding: 'latin1',
    stripFinalNewline: false,
    reject: false,
    timeout: MINUTE,
    windowsHide: true,
  });
  return { ok: !failed, stdout, said: oneLine(stderr || stdout || (shortMessage ?? '')) };
}

export async function runTool(name: string, args: string[], input?: Uint8Array): Promise<void> {
  const { ok, said } = await askTool(name, args, input);
  if (!ok) throw new Error(`${[name, ...args].join(' ')} failed: ${said}`);
}
