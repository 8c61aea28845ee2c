import { PassThrough } from 'node:stream';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import type { AcpHarness } from '../../config/agents/harnesses.ts';
import { SECOND } from '../../model/time.ts';
import { endingOfExit, type Exit, launch, LONGEST_EVENT } from '../programs/program.ts';
import { READ_BY_BUN, setAside } from '../programs/set-aside.ts';
import type { Ending, Session } from '../session.ts';
import { unavailable } from '../trouble.ts';
import { converse } from './conversation.ts';
import { knownAgent } from './known-agents.ts';
import { openTranscript } from './transcript.ts';

/** The protocol has no way to say "load nothing from here", and each program has hidden folders of its own. */
const HIDDEN = /^\.(?!git(ignore|attributes|modules)?$)/;
const INSTRUCTIONS = /^((AGENTS|CLAUDE|GEMINI|QWEN)(\.\w+)?\.md|opencode\.jsonc?)$/i;

/** How long a program gets to save its state once its input is closed. */
const GRACE = 3 * SECOND;

/** Any program that speaks the Agent Client Protocol. */
export async function runAcp(session: Session<AcpHarness>): Promise<Ending> {
  if (session.readOnly) await setAside(session.cwd, HIDDEN, INSTRUCTIONS, READ_BY_BUN);
  const stop = new AbortController();
  const transcript = openTranscript(session, () => stop.abort());
  const command = commandOf(session.harness);
  const { stream, input, exited } = start(
    { ...session, signal: AbortSignal.any([session.signal, stop.signal]) },
    command,
  );
  let ending: Ending | undefined;
  let exit: Exit;
  try {
    ending = await converse(session, command, stream, transcript);
  } finally {
    transcript.close();
    input.end();
    const timer = setTimeout(() => stop.abort(), GRACE);
    exit = await exited;
    clearTimeout(timer);
  }
  if (session.signal.aborted && ending?.status !== 'answered') return { status: 'failed', reason: 'was stopped' };
  ending = transcript.stalled() ?? ending;
  if (ending) return ending;
  if (transcript.began() || exit.code !== 0) return endingOfExit(session, exit, transcript.began());
  const detail = 'it exited without speaking the Agent Client Protocol. Its command may need an argument such as --acp';
  return unavailable('unknown', detail);
}

function commandOf({ command, args = [], model }: AcpHarness): string[] {
  const words = [...command, ...args];
  const known = knownAgent(command);
  if (!known) return words;
  const speaks = words.some((word) => /^(--)?(experimental-)?acp$/.test(word));
  const named = words.some((word) => /^(-m|--model)(=|$)/.test(word));
  const choice = model !== undefined && !named && known.modelFlag?.test(model) ? ['--model', model] : [];
  return [...command, ...(speaks ? [] : [known.start]), ...args, ...choice];
}

/** The SDK's own line reader would answer a wrapper's chatter with protocol errors, and keep it out of the log. */
function start(
  session: Session<AcpHarness>,
  command: string[],
): { stream: Stream; input: PassThrough; exited: Promise<Exit> } {
  const input = new PassThrough();
  const output = new TransformStream<AnyMessage, AnyMessage>();
  const received = output.writable.getWriter();
  const exited = launch(session, command, {
    input,
    env: knownAgent(command)?.env,
    longestLine: LONGEST_EVENT,
    onLine(line) {
      const message = messageIn(line);
      // The conversation may be over while the program still talks.
      if (message) received.write(message).catch(() => undefined);
      else session.say(line);
    },
  }).finally(() => void received.close().catch(() => undefined));
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if (input.writable) input.write(`${JSON.stringify(message)}\n`);
    },
  });
  return { stream: { readable: output.readable, writable }, input, exited };
}

function messageIn(line: string): AnyMessage | undefined {
  try {
    const message = JSON.parse(line) as AnyMessage;
    return message.jsonrpc === '2.0' ? message : undefined;
  } catch {
    return undefined;
  }
}
