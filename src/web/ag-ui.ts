import { randomUUID } from 'node:crypto';
import { type BaseEvent, EventType } from '@ag-ui/core';
import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { EventEncoder } from '@ag-ui/encoder';
import type { Context } from 'hono';
import { stream } from 'hono/streaming';
import { InputError, messageOf } from '../model/errors.ts';
import { type Access, callingHarness } from './access.ts';
import { leaseRequest, perform } from './lease-actions.ts';
import { bodyOf, shaped } from './requests.ts';
import type { Site } from './site.ts';

/** Answers an AG-UI run, whose `forwardedProps` name the action. Each event carries the caller's alias. */
export async function agUi(c: Context, site: Site | undefined, access: Access): Promise<Response> {
  const alias = await callingHarness(c, site, access);
  if (!site) return c.notFound();
  // A client that is used again sends back every earlier answer, so its requests grow.
  const run = await bodyOf(
    c,
    RunAgentInputSchema,
    'Messages are not read: send none, or use a new agent for each call.',
  );
  const { threadId, runId } = run;
  const request = shaped(run.forwardedProps ?? {}, leaseRequest, 'forwardedProps');

  const encoder = new EventEncoder();
  c.header('Content-Type', encoder.getContentType());
  c.header('Cache-Control', 'no-store');
  return stream(c, async (out) => {
    const send = (event: BaseEvent): Promise<unknown> =>
      out.write(encoder.encodeSSE({ ...event, timestamp: Date.now(), metadata: { harness: alias } }));
    await send({ type: EventType.RUN_STARTED, threadId, runId });
    try {
      const { text, result } = await perform(site, alias, request);
      const messageId = randomUUID();
      await send({ type: EventType.TEXT_MESSAGE_START, messageId, role: 'assistant' });
      await send({ type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta: text });
      await send({ type: EventType.TEXT_MESSAGE_END, messageId });
      await send({ type: EventType.RUN_FINISHED, threadId, runId, result: { harness: alias, ...result } });
    } catch (error) {
      const code = error instanceof InputError ? 'refused' : 'failed';
      await send({ type: EventType.RUN_ERROR, code, message: messageOf(error) });
    }
  });
}
