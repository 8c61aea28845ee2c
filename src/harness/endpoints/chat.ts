import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import {
  APICallError,
  type LanguageModelV3FinishReason,
  type LanguageModelV3Message,
  type LanguageModelV3StreamPart,
  type LanguageModelV3ToolCall,
} from '@ai-sdk/provider';
import { retryWithExponentialBackoff } from '@ai-sdk/provider-utils';
import * as z from 'zod';
import type { EndpointHarness } from '../../config/agents/harnesses.ts';
import { SECOND } from '../../model/time.ts';
import { countTokens, countUsd, type Session } from '../session.ts';
import { LONGEST_WAIT, retryTime } from '../trouble.ts';
import { tokenOf } from './endpoint.ts';
import { toolSpecs } from './tools.ts';

export interface ChatReply {
  text: string;
  /** Only if it came as `reasoning_content`. Providers that name it otherwise refuse a message that has that key. */
  reasoning?: string;
  calls: LanguageModelV3ToolCall[];
  finish?: LanguageModelV3FinishReason['unified'];
  outputTokens?: number;
}

/** What the library does not pass on as it came. */
const chunkSchema = z.object({
  model: z.string().nullish(),
  choices: z.array(z.object({ delta: z.object({ reasoning_content: z.string().nullish() }).nullish() })),
});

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
  const reply: ChatReply = { text: '', calls: [] };
  for await (const part of stream) {
    session.pulse();
    take(part, reply, session);
  }
  return reply;
}

function take(part: LanguageModelV3StreamPart, reply: ChatReply, { meter }: Session): void {
  if (part.type === 'error') throw part.error;
  if (part.type === 'raw') {
    const { model, choices } = chunkSchema.safeParse(part.rawValue).data ?? {};
    // The library reads it from the first chunk, where Azure leaves it empty.
    if (model) meter.model = model;
    const thought = choices?.[0]?.delta?.reasoning_content;
    if (thought !== undefined) reply.reasoning = (reply.reasoning ?? '') + (thought ?? '');
  }
  if (part.type === 'text-delta') reply.text += part.delta;
  if (part.type === 'tool-call') reply.calls.push(part);
  if (part.type !== 'finish') return;
  const { inputTokens, outputTokens, raw } = part.usage;
  reply.finish = part.finishReason.unified;
  reply.outputTokens = outputTokens.total;
  if (raw) countTokens(meter, inputTokens.total, outputTokens.total);
  // Not OpenAI's own field, but gateways add it.
  if (typeof raw?.cost === 'number') countUsd(meter, raw.cost);
}

function waitAskedBy(error: unknown): number | undefined {
  const headers = APICallError.isInstance(error) ? error.responseHeaders : undefined;
  const until = retryTime(headers?.['retry-after']);
  return Number(headers?.['retry-after-ms']) || (until && Math.max(0, until - Date.now()));
}
