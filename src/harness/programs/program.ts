import { readFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { Command } from '../../model/command.ts';
import type { ProgramHarness } from '../../config/agents/harnesses.ts';
import { tail } from '../../model/text/text.ts';
import { usefulLines } from '../../model/text/useful-lines.ts';
import { lineSplitter } from '../../os/lines.ts';
import { runProgram, wrapped } from '../../os/process/run-program.ts';
import { sandboxFault } from '../../sandbox/bubblewrap.ts';
import type { Ending, Session } from '../session.ts';
import { answerOf, crash, isUnexplained, LONGEST_WAIT, providerError, unavailable } from '../trouble.ts';

interface Launch {
  /** Defaults, which the harness's `env` may override. */
  env?: NodeJS.ProcessEnv;
  /** In place of the prompt, for a program that is talked to while it runs. */
  input?: Readable;
  onLine: (line: string) => void;
  onErrorLine?: (line: string) => void;
  longestLine?: number;
}

export interface Exit {
  code: number;
  /** The end of its standard error. */
  stderr: string;
}

/** Says that the program has met an error, and may now be sleeping for as long as the provider told it to. */
type BackingOff = (error: string) => void;

/** Reads one program's output, and says how the run ended if that tells. */
export interface EventReader<Event> {
  read: (event: Event, backingOff: BackingOff) => void;
  /** A line of standard error. */
  readLog?: (line: string, backingOff: BackingOff) => void;
  ending: () => Ending | undefined;
}

/** An event may carry a whole file or an image. */
export const LONGEST_EVENT: number = 8 * 2 ** 20;

/** Runs an agent program that prints one JSON event a line. */
export async function runJsonProgram<Event>(
  session: Session<ProgramHarness>,
  args: string[],
  reader: EventReader<Event>,
  env?: NodeJS.ProcessEnv,
): Promise<Ending> {
  const { command = [session.harness.kind] } = session.harness;
  const asleep = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let began = false;
  const backingOff: BackingOff = (error) => {
    clearTimeout(timer);
    timer = setTimeout(() => asleep.abort(error), LONGEST_WAIT);
  };

  const exit = await launch(
    { ...session, signal: AbortSignal.any([session.signal, asleep.signal]) },
    [...command, ...args],
    {
      env,
      longestLine: LONGEST_EVENT,
      onLine(line) {
        clearTimeout(timer);
        try {
          reader.read(JSON.parse(line) as Event, backingOff);
          began = true;
        } catch {
          // A wrapper's chatter, or an event of a shape that a newer release has.
          session.say(line);
        }
      },
      onErrorLine: (line) => (reader.readLog ?? session.say)(line, backingOff),
    },
  );
  clearTimeout(timer);

  if (asleep.signal.aborted) return unavailable('limit', String(asleep.signal.reason));
  return reader.ending() ?? endingOfExit(session, exit, began);
}

/** How a run ended whose program did not say. */
export function endingOfExit(session: Session, exit: Exit, began: boolean): Ending {
  const missing = notStarted(exit);
  if (missing) return missing;
  // What is on standard error when a run is ended from outside is not why it ended.
  if (session.signal.aborted) return { status: 'failed', reason: 'was stopped' };
  if (exit.code === 0) return answerOf(undefined);
  const detail = describeExit(exit);
  const error = providerError(detail);
  if (!isUnexplained(error)) return error;
  // Before its first event no model has seen the task, so the fault is in a flag, a setting or the installation.
  return began ? crash(detail) : unavailable('unknown', detail);
}

/** Runs the harness's program with the prompt on standard input, and hands over its output in whole lines. */
export async function launch(session: Session, command: Command, options: Launch): Promise<Exit> {
  let stderr = '';
  const streams = {
    stdout: lineSplitter(options.onLine, session.mask, options.longestLine),
    stderr: lineSplitter((line) => {
      // Masked first, since a secret that has been cut in two is no longer found.
      stderr = tail(`${stderr}${session.mask(line)}\n`, 4000);
      (options.onErrorLine ?? session.say)(line);
    }, session.mask),
  };
  const { exitCode } = await runProgram(wrapped(command, session.sandbox, session.harness.wrapper), {
    cwd: session.cwd,
    env: { ...options.env, ...session.env },
    input: options.input ?? session.prompt,
    signal: session.signal,
    onOutput(text, stream) {
      session.pulse();
      streams[stream].write(text);
    },
  });
  streams.stdout.end();
  streams.stderr.end();
  return { code: exitCode, stderr };
}

export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}

/** A JSON file of an agent program's own. If it is missing or damaged, that is for the program to say. */
export function readSettings(path: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(readFileSync(path, 'utf8').trim()) as object) };
  } catch {
    return {};
  }
}

/** What shells answer when a program is missing or cannot be run. No task is to blame for that. */
export function notStarted(exit: Exit): Ending | undefined {
  const missing = [126, 127, 9009].includes(exit.code) || /^'.*' is not recognized as an internal/.test(exit.stderr);
  if (!missing && sandboxFault(exit.code, exit.stderr) === undefined) return undefined;
  return unavailable('unknown', lastLines(exit.stderr) || 'its program was not found');
}

export function describeExit({ code, stderr }: Exit): string {
  return `exited with code ${code}${stderr.trim() && `: ${lastLines(stderr)}`}`;
}

/** The lines that say why it failed, which a stack or a page of usage often follows. */
export function lastLines(text: string): string {
  return usefulLines(text, 250);
}
