import { APICallError, type LanguageModelV3Message } from '@ai-sdk/provider';
import { getErrorMessage } from '@ai-sdk/provider-utils';
import type { EndpointHarness } from '../../config/agents/harnesses.ts';
import type { Ending, Session } from '../session.ts';
import { answerOf, isContextFull, providerError, retryTime, unavailable } from '../trouble.ts';
import { chat, type ChatReply } from './chat.ts';
import { messagesOf, shortened, type Step } from './conversation.ts';
import { takeSteps, withCauses } from './endpoint.ts';
import { callTool } from './tools.ts';

/** No provider limits a reply to fewer tokens. */
const LOWEST_LIMIT = 1000;

/** The built-in agent, for any endpoint that speaks OpenAI's chat completions. */
export async function runMinimal(session: Session<EndpointHarness>): Promise<Ending> {
  let steps: Step[] = [];
  let trimmed = false;
  let lastCut = 0;
  const messages = (): LanguageModelV3Message[] => messagesOf(session.prompt, steps, trimmed);
  function trim(): boolean {
    const fewer = shortened(steps);
    if (fewer) session.say('The context is full, so the oldest steps are dropped.');
    [steps, trimmed] = [fewer ?? steps, true];
    return fewer !== undefined;
  }

  return takeSteps(session, async () => {
    let reply: ChatReply;
    try {
      reply = await chat(session, messages());
    } catch (error) {
      const { detail, status, until } = describe(error);
      if (!isContextFull(detail, status)) return providerError(detail, status, until);
      // That is the harness's fault, so the task goes to the next one.
      const tooSmall = `the prompt alone does not fit the model's context. Give it a larger one: ${detail}`;
      return trim() ? undefined : unavailable('unknown', tooSmall);
    }
    const { text, calls, finish, outputTokens = 0 } = reply;
    if (text) session.noteText(text);
    if (finish === 'content-filter') return { status: 'refused', reason: text || 'filtered' };
    // A local server does not refuse a request that leaves no room for the reply. It cuts the reply short.
    if (finish === 'length') {
      // Twice at the same length is a limit on replies, which no trimming lifts.
      const isLimit = outputTokens === lastCut && outputTokens >= LOWEST_LIMIT;
      lastCut = outputTokens;
      return !isLimit && trim()
        ? undefined
        : { status: 'failed', reason: "the reply ran into the model's token limit" };
    }
    if (calls.length === 0) return answerOf(text);
    const results: string[] = [];
    for (const { toolName, input } of calls) results.push(await callTool(toolName, input, session));
    steps.push({ ...reply, results });
    return undefined;
  });
}

function describe(error: unknown): { detail: string; status?: number; until?: number } {
  // An error in mid-stream comes as the provider's own object.
  if (!APICallError.isInstance(error))
    return { detail: error instanceof Error ? withCauses(error) : getErrorMessage(error) };
  const { statusCode: status, responseHeaders, responseBody, data } = error;
  // Gemini wraps its error in a list, which the library does not read.
  const said = data === undefined && responseBody ? responseBody : withCauses(error);
  return { detail: `${status ?? ''} ${said}`.trim(), status, until: retryTime(responseHeaders?.['retry-after']) };
}
