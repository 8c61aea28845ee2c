import { randomUUID } from 'node:crypto';
import { type AgentStateMutation, HttpAgent } from '@ag-ui/client';
import type { Message, RunErrorEvent, RunFinishedEvent, ToolCall } from '@ag-ui/core';
import type { EndpointHarness } from '../../config/agents/harnesses.ts';
import { takeSteps, tokenOf, withCauses } from './endpoint.ts';
import { countTokens, type Ending, type Session } from '../session.ts';
import { callTool, toolSpecs } from './tools.ts';
import { answerOf, providerError, retryTime } from '../trouble.ts';

/**
 * An agent behind an AG-UI endpoint. It is offered this side's tools: each run that ends with calls of them is followed
 * by another in the same thread, which has their results.
 */
export async function runAgUi(session: Session<EndpointHarness>): Promise<Ending> {
  const token = tokenOf(session.harness);
  let response: Response | undefined;
  const agent = new HttpAgent({
    url: session.harness.endpoint_url,
    headers: token === undefined ? {} : { Authorization: `Bearer ${token}` },
    initialMessages: [{ id: randomUUID(), role: 'user', content: session.prompt }],
    fetch: async (url, init) => {
      response = undefined;
      response = await fetch(url, {
        ...init,
        signal: AbortSignal.any([session.signal, init.signal ?? session.signal]),
      });
      return response;
    },
  });

  return takeSteps(session, async () => {
    try {
      return await step(agent, session);
    } catch (error) {
      return providerError(withCauses(error), response?.status, retryTime(response?.headers.get('retry-after')));
    }
  });
}

async function step(agent: HttpAgent, session: Session<EndpointHarness>): Promise<Ending | undefined> {
  const closing: { finished?: RunFinishedEvent; error?: RunErrorEvent; thrown?: Error } = {};
  const { ORCHESTRATOR_ROLE: role, ORCHESTRATOR_TASK: task } = session.env;
  // It resolves also on RUN_ERROR, and on a stream that just stops.
  const { newMessages } = await agent.runAgent(
    { tools: toolSpecs(session), forwardedProps: { orchestrator: { role, task, model: session.harness.model } } },
    {
      onEvent: () => session.pulse(),
      onRunFinishedEvent: ({ event }) => void (closing.finished = event),
      onRunErrorEvent: ({ event }) => void (closing.error = event),
      onRunFailed({ error }) {
        closing.thrown = error;
        // Otherwise the client prints it with its stack, and unmasked.
        const handled: AgentStateMutation = { stopPropagation: true };
        return handled;
      },
    },
  );
  const { finished, error, thrown } = closing;
  if (thrown) throw thrown;
  if (error)
    return providerError([error.code, error.message].filter(Boolean).join(': '), Number(error.code) || undefined);
  if (finished === undefined) return providerError('the stream ended without RUN_FINISHED');

  for (const usage of finished.usage ?? []) {
    countTokens(session.meter, usage.inputTokens ?? usage.totalTokens, usage.inputTokens && usage.outputTokens);
    session.meter.model = usage.model ?? session.meter.model;
  }
  const texts = newMessages.flatMap((message) => (message.role === 'assistant' && message.content) || []);
  for (const text of texts) session.noteText(text);
  const outcome = finished.outcome?.type ?? 'success';
  if (outcome !== 'success') return { status: 'failed', reason: `the remote run ended with the outcome "${outcome}"` };

  const calls = unanswered(agent.messages);
  if (calls.length === 0) return answerOf(texts.at(-1) ?? (typeof finished.result === 'string' ? finished.result : ''));
  for (const { id, function: call } of calls) {
    const content = await callTool(call.name, call.arguments, session);
    agent.addMessage({ id: randomUUID(), role: 'tool', toolCallId: id, content });
  }
  return undefined;
}

/** Calls of the remote agent's own tools come with their results. */
function unanswered(messages: Message[]): ToolCall[] {
  const answered = new Set(messages.flatMap((message) => (message.role === 'tool' ? message.toolCallId : [])));
  return messages
    .flatMap((message) => (message.role === 'assistant' ? (message.toolCalls ?? []) : []))
    .filter(({ id }) => !answered.has(id));
}
