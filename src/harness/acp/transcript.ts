import type { PromptResponse, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { formatDuration, LONGEST_TIMER, MINUTE, SECOND } from '../../model/time.ts';
import type { Ending, Session } from '../session.ts';
import { unavailable } from '../trouble.ts';
import { endingOfRetries } from './endings.ts';
import { usageReader } from './usage.ts';

/** Follows what an agent says and does: logs it, keeps its last message, and notices when it waits in vain. */
export interface Transcript {
  read: (update: SessionUpdate) => void;
  /** All that is known of a call for which permission is asked. */
  asked: (call: ToolCallUpdate) => ToolCallUpdate;
  beginTurn: () => void;
  /** The pieces of the turn's last message. There are none if a tool call came after it. */
  endTurn: (result: PromptResponse) => string[];
  /** Whether the prompt has been sent. */
  began: () => boolean;
  /** Why `stop` was called, if it was. */
  stalled: () => Ending | undefined;
  close: () => void;
}

/** Gemini CLI's, which comes as a thought, and Copilot's. */
const RETRYING = /^(\[Retry \d+\/\d+\] |(Info|Warning): .*\bRetrying\b)/;
/** Copilot's own remarks come as the model's words, with no line end. */
const REMARK = /^(Info|Warning): [^\n]+$/;
/** A longer wait is the cool-down's job, which holds no slot. */
const MOST_RETRIES = 4;
const SHORTEST_WAIT = 30 * SECOND;
const SHORTEST_START = 5 * MINUTE;

export function openTranscript(session: Session, stop: () => void): Transcript {
  const usage = usageReader(session.meter);
  const calls = new Map<string, ToolCallUpdate & { noted?: boolean }>();
  let pieces: string[] = [];
  let messageId: string | undefined;
  let [began, closed, retries] = [false, false, 0];
  let stalled: Ending | undefined;
  let timer: NodeJS.Timeout | undefined;

  function giveUp(ending: Ending): void {
    stalled ??= ending;
    stop();
  }

  /** Qwen Code sleeps through a limit without a word. This comes before the job's own limit, which charges the task. */
  function awaitModel(): void {
    clearTimeout(timer);
    if (closed || [...calls.values()].some(({ status }) => status !== 'completed' && status !== 'failed')) return;
    const wait = Math.min(Math.max(session.idleTimeout / 2, began ? SHORTEST_WAIT : SHORTEST_START), LONGEST_TIMER);
    const ending = began
      ? unavailable('limit', `no word from its model for ${formatDuration(wait)}: a rate limit, or an outage`)
      : unavailable('unknown', `it opened no session in ${formatDuration(wait)}. It may be waiting for a login`);
    timer = setTimeout(() => giveUp(ending), wait);
  }

  function endMessage(): string[] {
    const message = pieces.join('').trim() ? pieces : [];
    if (message.length > 0) session.noteText(message.join(''));
    pieces = [];
    return message;
  }

  function readText(text: string, spoken: boolean, id?: string | null): void {
    if (RETRYING.test(text) && (!spoken || REMARK.test(text))) {
      // What the failed request had streamed is said again.
      endMessage();
      session.say(text);
      if (++retries >= MOST_RETRIES) giveUp(endingOfRetries(text));
      return;
    }
    retries = 0;
    if (!spoken) return;
    if (id && id !== messageId) endMessage();
    messageId = id ?? messageId;
    // What a program says as it starts is no part of an answer.
    if (!began || (pieces.length === 0 && REMARK.test(text) && !id)) session.say(text);
    else pieces.push(text);
  }

  /** A call may be announced before its input is known, so it is noted once it is under way. */
  function readCall(update: ToolCallUpdate, asking: boolean): ToolCallUpdate {
    const known = calls.get(update.toolCallId);
    if (!known) endMessage();
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = { ...known, ...Object.fromEntries(given), toolCallId: update.toolCallId };
    calls.set(call.toolCallId, call);
    retries = 0;
    if (!call.noted && (asking || (call.status ?? 'pending') !== 'pending')) {
      call.noted = true;
      session.noteTool(call.kind ?? 'other', [call.title, call.rawInput, call.locations]);
    }
    return call;
  }

  awaitModel();
  return {
    read(update) {
      usage.update(update);
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') readCall(update, false);
      if (update.sessionUpdate === 'agent_message_chunk' || update.sessionUpdate === 'agent_thought_chunk') {
        const { content, sessionUpdate } = update;
        if (content.type === 'text' && content.text !== '')
          readText(content.text, sessionUpdate === 'agent_message_chunk', update.messageId);
      }
      awaitModel();
    },
    asked(update) {
      const call = readCall(update, true);
      awaitModel();
      return call;
    },
    beginTurn() {
      calls.clear();
      began = true;
      awaitModel();
    },
    endTurn(result) {
      usage.result(result);
      return endMessage();
    },
    began: () => began,
    stalled: () => stalled,
    close() {
      endMessage();
      closed = true;
      clearTimeout(timer);
    },
  };
}
