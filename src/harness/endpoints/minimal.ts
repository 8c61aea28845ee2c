import OpenAI, { APIError } from 'openai';
import type { ChatCompletion, ChatCompletionMessageParam } from 'openai/resources/chat/completions';
import type { EndpointHarness } from '../../config/harnesses.ts';
import { takeSteps, tokenOf, withCauses } from './endpoint.ts';
import { countTokens, countUsd, type Ending, type Session } from '../session.ts';
import { callTool, toolSpecs } from './tools.ts';
import { answerOf, providerError, retryTime } from '../trouble.ts';

const SYSTEM =
  'You work unattended in a git repository, through the tools that you are given. ' +
  'A reply without a tool call is your final answer.';

/** The built-in agent, for any endpoint that speaks OpenAI's chat completions. */
export async function runMinimal(session: Session<EndpointHarness>): Promise<Ending> {
  const client = clientFor(session.harness);
  const tools = toolSpecs(session).map((spec) => ({ type: 'function' as const, function: spec }));
  const messages: ChatCompletionMessageParam[] = [
    { role: 'system', content: SYSTEM },
    { role: 'user', content: session.prompt },
  ];

  return takeSteps(session, async () => {
    let completion: ChatCompletion;
    try {
      // Streamed, so that a slow local model shows activity and outlasts fetch's wait for headers.
      const body = { model: session.harness.model ?? '', messages, tools, stream_options: { include_usage: true } };
      const stream = client.chat.completions.stream(body, { signal: session.signal });
      completion = await stream.on('chunk', session.pulse).finalChatCompletion();
    } catch (error) {
      return failure(error);
    }
    return act(completion, messages, session);
  });
}

function clientFor(harness: EndpointHarness): OpenAI {
  const apiKey = tokenOf(harness) ?? 'none';
  return new OpenAI({
    baseURL: harness.endpoint_url,
    // All stated, or the SDK would send this endpoint whatever OPENAI_* variables hold.
    apiKey,
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders: withoutAmbientHeaders(apiKey),
    logLevel: 'off',
    fetch: withoutLongWaits,
  });
}

/** Only a null takes back a header that the SDK adds from OPENAI_CUSTOM_HEADERS. */
function withoutAmbientHeaders(apiKey: string): Record<string, string | null> {
  const names = process.env.OPENAI_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm) ?? [];
  const removed = Object.fromEntries(names.map((name) => [name.trim().toLowerCase(), null]));
  return { ...removed, authorization: `Bearer ${apiKey}` };
}

/** The SDK would sleep through any `retry-after`. A long wait is the cool-down's job, which holds no slot. */
async function withoutLongWaits(...request: Parameters<typeof fetch>): Promise<Response> {
  const response = await fetch(...request);
  if (response.ok || (retryTime(response.headers.get('retry-after')) ?? 0) < Date.now() + 30_000) return response;
  const headers = new Headers(response.headers);
  headers.set('x-should-retry', 'false');
  return new Response(response.body, { status: response.status, headers });
}

async function act(
  { choices: [choice], model, usage }: ChatCompletion,
  messages: ChatCompletionMessageParam[],
  session: Session,
): Promise<Ending | undefined> {
  if (model) session.meter.model = model;
  if (usage) countTokens(session.meter, usage.prompt_tokens, usage.completion_tokens);
  // Not OpenAI's own field, but gateways add it.
  if (usage && 'cost' in usage && typeof usage.cost === 'number') countUsd(session.meter, usage.cost);
  if (choice === undefined) return answerOf(undefined);

  const { content, refusal, tool_calls: asked = [] } = choice.message;
  if (content) session.noteText(content);
  if (refusal || choice.finish_reason === 'content_filter') return { status: 'refused', reason: refusal ?? 'filtered' };
  if (choice.finish_reason === 'length')
    return { status: 'failed', reason: "the reply ran into the model's token limit" };
  const calls = asked.filter((call) => call.type === 'function');
  if (calls.length === 0) return answerOf(content ?? undefined);

  messages.push({ role: 'assistant', content, tool_calls: calls });
  for (const { id, function: call } of calls) {
    messages.push({ role: 'tool', tool_call_id: id, content: await callTool(call.name, call.arguments, session) });
  }
  return undefined;
}

function failure(error: unknown): Ending {
  const detail = withCauses(error);
  // What fetch says when a server goes away in mid-reply.
  if (/^terminated\b/.test(detail)) return { status: 'unavailable', cause: 'outage', detail };
  if (!(error instanceof APIError)) return providerError(detail);
  const { status, headers } = error as APIError;
  return providerError(detail, status, retryTime(headers?.get('retry-after')));
}
