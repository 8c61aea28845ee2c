import { lstat, mkdir, readFile, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import type { Command } from '../../model/command.ts';
import { messageOf } from '../../model/errors.ts';
import { tail } from '../../model/text/text.ts';
import { unlessMissing } from '../../os/files.ts';
import { runProgram, wrapped } from '../../os/process/run-program.ts';
import type { Session } from '../session.ts';

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

interface Tool extends ToolSpec {
  run: (input: unknown, session: Session) => Promise<string>;
}

const LARGEST_FILE = 10 * 2 ** 20;
const MOST_OUTPUT = 30_000;
const SHELL_SECONDS = 600;
const path = z.string().describe('Relative to the root of the repository');

const READING: Tool[] = [
  tool(
    'read_file',
    'Read a text file. A long one comes in parts.',
    { path, from_line: z.int().min(1).optional() },
    read,
  ),
  tool(
    'list_files',
    'List the files under a folder, except ignored ones.',
    { path: path.optional() },
    (input, session) => git(['ls-files', '--cached', '--others', '--exclude-standard'], input.path, session),
  ),
  tool(
    'search',
    'Find the lines that match an extended regular expression.',
    { pattern: z.string(), path: path.optional() },
    (input, session) => git(['grep', '--untracked', '-InE', '-e', input.pattern], input.path, session),
  ),
];

const WRITING: Tool[] = [
  tool('write_file', 'Create or replace a file.', { path, content: z.string() }, write),
  tool(
    'edit_file',
    'Replace old_text, which must occur exactly once in the file, with new_text.',
    { path, old_text: z.string().min(1), new_text: z.string() },
    edit,
  ),
  tool(
    'shell',
    `Run a line of ${process.platform === 'win32' ? 'cmd.exe' : 'sh'} in the root of the repository. What it starts ends with it.`,
    { command: z.string(), timeout_seconds: z.int().min(1).max(86_400).optional() },
    shell,
  ),
];

/** The tools of the harnesses that bring none of their own. */
export function toolSpecs(session: Session): ToolSpec[] {
  return toolsOf(session).map(({ name, description, parameters }) => ({ name, description, parameters }));
}

/** What the model is told. A mistake in the call is an answer too, so that the model can mend it. */
export async function callTool(name: string, json: string, session: Session): Promise<string> {
  session.signal.throwIfAborted();
  try {
    const called = toolsOf(session).find((candidate) => candidate.name === name);
    if (called === undefined) throw new Error(`there is no tool named ${name} in this role.`);
    const input: unknown = JSON.parse(json || '{}');
    session.noteTool(name, input);
    return session.mask(await called.run(input, session));
  } catch (error) {
    const problem = session.mask(`Error: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`);
    session.say(problem);
    return problem;
  }
}

function toolsOf({ readOnly }: Session): Tool[] {
  return readOnly ? READING : [...READING, ...WRITING];
}

function tool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.infer<z.ZodObject<Shape>>, session: Session) => Promise<string>,
): Tool {
  const schema = z.object(shape);
  const { $schema: _, ...parameters } = z.toJSONSchema(schema);
  return { name, description, parameters, run: (input, session) => run(schema.parse(input), session) };
}

async function read(input: { path: string; from_line?: number }, { cwd }: Session): Promise<string> {
  const first = input.from_line ?? 1;
  const text = (await readSmall(input.path, cwd)).toString();
  if (text.includes('\0')) throw new Error(`${input.path} is not a text file.`);
  const rest = text
    .split('\n')
    .slice(first - 1)
    .join('\n');
  if (rest.length <= MOST_OUTPUT) return rest;
  const lines = rest.slice(0, MOST_OUTPUT).split('\n');
  const shown = lines.length > 1 ? lines.slice(0, -1) : lines;
  return `${shown.join('\n')}\n[There is more: read on with from_line ${first + shown.length}.]`;
}

async function write(input: { path: string; content: string }, { cwd }: Session): Promise<string> {
  const file = await confined(input.path, cwd);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, input.content);
  return `Wrote ${input.path}.`;
}

async function edit(input: { path: string; old_text: string; new_text: string }, session: Session): Promise<string> {
  const bytes = await readSmall(input.path, session.cwd);
  // Fatal, because writing back what was decoded wrongly would damage the rest of the file.
  const text = new TextDecoder('utf8', { fatal: true, ignoreBOM: true }).decode(bytes);
  // Models write LF, whatever the file has.
  const asInFile = (part: string): string => (text.includes('\r\n') ? part.replace(/\r?\n/g, '\r\n') : part);
  const parts = text.split(text.includes(input.old_text) ? input.old_text : asInFile(input.old_text));
  if (parts.length !== 2) throw new Error(`old_text occurs ${parts.length - 1} times in ${input.path}, not once.`);
  return write({ path: input.path, content: parts.join(asInFile(input.new_text)) }, session);
}

async function readSmall(path: string, cwd: string): Promise<Buffer> {
  const file = await confined(path, cwd);
  if ((await stat(file)).size > LARGEST_FILE) throw new Error(`${path} is too large to open. Search it instead.`);
  return readFile(file);
}

async function shell(input: { command: string; timeout_seconds?: number }, session: Session): Promise<string> {
  const { output, code } = await capture(
    wrapped(input.command, session.harness.wrapper),
    session,
    input.timeout_seconds,
  );
  return `${output}\n[${code === undefined ? 'timed out' : `exit code ${code}`}]`;
}

async function git(args: string[], under: string | undefined, session: Session): Promise<string> {
  await confined(under ?? '.', session.cwd);
  const { output } = await capture(['git', '-c', 'core.quotePath=false', ...args, '--', under || '.'], session);
  return output || 'Nothing found.';
}

async function capture(
  command: Command,
  session: Session,
  seconds = SHELL_SECONDS,
): Promise<{ output: string; code?: number }> {
  let output = '';
  const timeout = AbortSignal.timeout(seconds * 1000);
  const { exitCode } = await runProgram(wrapped(command, session.sandbox), {
    cwd: session.cwd,
    env: session.env,
    signal: AbortSignal.any([session.signal, timeout]),
    onOutput(text) {
      session.pulse();
      output = tail(output + text, MOST_OUTPUT);
    },
  });
  return { output, code: timeout.aborted ? undefined : exitCode };
}

/** The real path of a file that may not exist yet, provided that it is in the checkout and is not git's own. */
async function confined(given: string, cwd: string): Promise<string> {
  const real = await realPathOf(resolve(cwd, given));
  const inside = relative(await realpath(cwd), real);
  const parts = inside.toLowerCase().split(sep);
  if (isAbsolute(inside) || parts[0] === '..' || parts.includes('.git')) {
    throw new Error(`${given} is not among the repository's files.`);
  }
  return real;
}

/** A link to nothing throws, since a write through it could land anywhere. */
async function realPathOf(file: string): Promise<string> {
  if (file === dirname(file) || (await unlessMissing(lstat(file)))) return realpath(file);
  return join(await realPathOf(dirname(file)), basename(file));
}
