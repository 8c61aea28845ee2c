import { setImmediate as afterQueuedWork } from 'node:timers/promises';
import {
  client,
  type ClientContext,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionOutcome,
  type RequestPermissionRequest,
  type Stream,
} from '@agentclientprotocol/sdk';
import type { AcpHarness } from '../../config/agents/harnesses.ts';
import { messageOf } from '../../model/errors.ts';
import type { Ending, Session } from '../session.ts';
import { unavailable } from '../trouble.ts';
import { chooseMode, chooseModel } from './choices.ts';
import { endingOfError, endingOfTurn } from './endings.ts';
import type { Transcript } from './transcript.ts';

/** A program's reading mode is one for making plans, and tells its model to ask for leave to carry them out. */
const ONLY_READ =
  'You can only read here. Write no plan file and do not ask to change mode: your last message is your result. ' +
  'Hidden files and instructions for agents at the top of the checkout have `.off-` and a suffix added to their names.';
const GO_ON =
  'That call is not allowed in this run, and nobody can be asked. Go on without it, to the end of your task.';
const MOST_TURNS = 6;

/** Nothing is returned if the program went away first. */
export async function converse(
  session: Session<AcpHarness>,
  command: string[],
  stream: Stream,
  transcript: Transcript,
): Promise<Ending | undefined> {
  let denied = false;
  const connection = client({ name: 'roadmap-orchestrator' })
    .onNotification('session/update', ({ params }) => transcript.read(params.update))
    .onRequest('session/request_permission', ({ params }) => {
      const { kind, title } = transcript.asked(params.toolCall);
      const allowed = session.readOnly
        ? kind === 'read' || kind === 'search' || kind === 'think'
        : kind !== 'fetch' || session.harness.web === true;
      if (!allowed) {
        denied = true;
        transcript.read({
          sessionUpdate: 'tool_call_update',
          toolCallId: params.toolCall.toolCallId,
          status: 'failed',
        });
        session.noteDenied(kind ?? 'other', title);
      }
      return { outcome: outcomeFor(params, allowed) };
    });

  async function talk(agent: ClientContext): Promise<Ending> {
    await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
    const opened = await agent.request('session/new', { cwd: session.cwd, mcpServers: [] });
    const fault = await chooseModel(agent, opened, session, command);
    if (fault !== undefined) return unavailable('unknown', fault);
    await chooseMode(agent, opened, session);

    let text = session.readOnly ? `${session.prompt}\n\n${ONLY_READ}\n` : session.prompt;
    for (let turn = 1; ; turn++) {
      denied = false;
      transcript.beginTurn();
      const result = await agent.request('session/prompt', {
        sessionId: opened.sessionId,
        prompt: [{ type: 'text', text }],
      });
      // The SDK may settle a request before it has handed over the updates that came ahead of the response.
      await afterQueuedWork();
      const pieces = transcript.endTurn(result);
      // Copilot and Qwen Code take a rejection for the user's wish to stop.
      const cutShort = denied && pieces.length === 0 && turn < MOST_TURNS;
      if (!cutShort) return endingOfTurn(result.stopReason, pieces);
      text = GO_ON;
    }
  }

  return connection.connectWith(stream, talk).catch((error: unknown) => {
    if (error instanceof RequestError) return endingOfError(error, transcript.began());
    session.say(`The conversation broke off: ${messageOf(error)}`);
    return undefined;
  });
}

/** "Always" is a last resort, since a program may store it among its owner's settings. */
function outcomeFor({ options }: RequestPermissionRequest, allowed: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (allowed ? 'allow_once' : 'reject_once'));
  const fallback = allowed ? options.find(({ kind }) => kind === 'allow_always') : undefined;
  const optionId = (option ?? fallback)?.optionId;
  return optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId };
}
