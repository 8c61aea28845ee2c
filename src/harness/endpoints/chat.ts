import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import {
  APICallError,
  type LanguageModelV3FinishReason,
  type LanguageModelV3Message,
  type LanguageModelV3StreamPart,
  type LanguageModelV3ToolCall,
} from '@ai-sdk/provider';
import { retryWithExponentialBackoff } from '@ai-sdk/provider-utils';
import type { EndpointHarness } from '../../config/harnesses.ts';
import { SECOND } from '../../model/time.ts';
import { countTokens, countUsd, type Session } from '../session.ts';
import { retryTime } from '../trouble.ts';
import { tokenOf } from './endpoint.ts';
import { toolSpecs } from './tools.ts';

export interface ChatReply {
  text: string;
  reasoning: string;
  calls: LanguageModelV3ToolCall[];
  finish?: LanguageModelV3FinishReason['unified'];
}

/** A longer wait is the cool-down's job, which holds no slot. */
const LONGEST_WAIT = 30 * SECOND;

/** One request to an endpoint that speaks OpenAI's chat completions. It throws the provider's last error. */
export async function chat(session: Session<EndpointHarness>, prompt: LanguageModelV3Message[]): Promise<ChatReply> {
  const { harness, signal } = session;
  // Only under this name does the library send Gemini's thought signatures back. No other endpoint gives any.
  const settings = { name: 'google', baseURL: harness.endpoint_url, includeUsage: true };
  const model = createOpenAICompatible({ ...settings, apiKey: tokenOf(harness) ?? 'none' })(harness.model ?? '');
  const tools = toolSpecs(session).map(({ parameters, ...spec }) => ({
    type: 'function' as const,
    inputSchema: parameters,
    ...spec,
  }));
  const retry = retryWithExponentialBackoff({
    initialDelayInMs: SECOND / 2,
    abortSignal: signal,
    shouldRetry: (error) =>
      APICallError.isInstance(error) && error.isRetryable && (waitAskedBy(error) ?? 0) < LONGEST_WAIT,
    getDelayInMs: ({ error, exponentialBackoffDelay }) => waitAskedBy(error) ?? exponentialBackoffDelay,
    createRetryError: ({ errors }) => errors.at(-1),
  });
  // Streamed, so that a slow local model shows activity and outlasts fetch's wait for headers.
  const { stream } = await retry(() => model.doStream({ prompt, tools, abortSignal: signal, includeRawChunks: true }));
  const reply: ChatReply = { text: '', reasoning: '', calls: [] };
  for await (const part of stream) {
    session.pulse();
    take(part, reply, session);
  }
  return reply;
}

function take(part: LanguageModelV3StreamPart, reply: ChatReply, { meter }: Session): void {
  if (part.type === 'error') throw part.error;
  if (part.type === 'response-metadata' && part.modelId) meter.model = part.modelId;
  if (part.type === 'text-delta') reply.text += part.delta;
  if (part.type === 'reasoning-delta') reply.reasoning += part.delta;
  if (part.type === 'tool-call') reply.calls.push(part);
  if (part.type !== 'finish') return;
  const { inputTokens, outputTokens, raw } = part.usage;
  reply.finish = part.finishReason.unified;
  if (raw) countTokens(meter, inputTokens.total, outputTokens.total);
  // Not OpenAI's own field, but gateways add it.
  if (typeof raw?.cost === 'number') countUsd(meter, raw.cost);
}

function waitAskedBy(error: unknown): number | undefined {
  const headers = APICallError.isInstance(error) ? error.responseHeaders : undefined;
  const until = retryTime(headers?.['retry-after']);
  return Number(headers?.['retry-after-ms']) || (until && Math.max(0, until - Date.now()));
}
