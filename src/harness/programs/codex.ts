import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { CodexHarness } from '../../config/agents/harnesses.ts';
import { MINUTE } from '../../model/time.ts';
import { canNest } from '../../sandbox/bubblewrap.ts';
import { countTokens, type Ending, type HarnessDescriptor, type Session } from '../session.ts';
import { answerOf, providerError } from '../trouble.ts';
import { type EventReader, flag, readSettings, runJsonProgram } from './program.ts';

type Item =
  | { type: 'agent_message'; text: string }
  | { type: 'command_execution'; command: string }
  | { type: 'file_change'; changes: unknown }
  | { type: 'error'; message: string };

type Event =
  | { type: 'item.started' | 'item.completed'; item: Item }
  | { type: 'turn.completed'; usage?: { input_tokens?: number; output_tokens?: number } }
  | { type: 'turn.failed'; error: { message: string } }
  | { type: 'error'; message: string };

const HEADLESS = ['exec', '--json', '--skip-git-repo-check', '-c', 'approval_policy="never"'];
const NO_ENDLESS_WAIT = ['--disable', 'unbounded_connection_retries'];
const WEB = ['-c', 'sandbox_workspace_write.network_access=true', '-c', 'web_search="live"'];

/** OpenAI's Codex. */
export const codex: HarnessDescriptor<CodexHarness> = {
  run: runCodex,
  variables: /^(CODEX_(HOME|API_KEY)|OPENAI_(API_KEY|BASE_URL))$/,
  state: ['~/.codex/', '$CODEX_HOME'],
  billedKey,
  detection: { listModels: '/model in codex' },
};

async function runCodex(session: Session<CodexHarness>): Promise<Ending> {
  const { model, args = [] } = session.harness;
  const access = session.readOnly ? reading(session.cwd) : writing(session);
  const flags = [
    ...HEADLESS,
    ...NO_ENDLESS_WAIT,
    ...flag('-m', model),
    '-s',
    ownSandbox(session),
    ...access,
    ...args,
    '-',
  ];
  return runJsonProgram(session, flags, codexReader(session));
}

/** Where its own sandbox cannot start, Codex fails every command and still reports success. */
function ownSandbox({ sandbox, readOnly, say }: Session): string {
  if (!sandbox || canNest(sandbox)) return readOnly ? 'read-only' : 'workspace-write';
  say("Codex's own sandbox cannot start inside the orchestrator's here, so it has only the orchestrator's.");
  return 'danger-full-access';
}

/** An untrusted project's own config, MCP servers and instructions are not loaded. */
function reading(cwd: string): string[] {
  const settings = [
    `projects={${JSON.stringify(cwd)}={trust_level="untrusted"}}`,
    'project_doc_max_bytes=0',
    'skills.include_instructions=false',
  ];
  return ['--ignore-rules', ...settings.flatMap((setting) => ['-c', setting])];
}

/** Codex keeps `.git` read-only unless it is named, and then even `git add` fails. */
function writing({ cwd, env, harness }: Session<CodexHarness>): string[] {
  const folders = [resolve(cwd, '.git'), env.ORCHESTRATOR_ARTIFACTS];
  return [...folders.flatMap((folder) => flag('--add-dir', folder)), ...(harness.web ? WEB : [])];
}

function billedKey(env: NodeJS.ProcessEnv): string | undefined {
  const login = readSettings(join(env.CODEX_HOME || join(env.HOME || homedir(), '.codex'), 'auth.json'));
  if (!env.CODEX_API_KEY || !login.tokens) return undefined;
  return 'CODEX_API_KEY will be billed, and not your ChatGPT plan. To use the plan, give the harness env: [CODEX_API_KEY=]';
}

function codexReader({ meter, say, noteText, noteTool }: Session): EventReader<Event> {
  let text: string | undefined;
  let ending: Ending | undefined;

  function readItem(item: Item): void {
    if (item.type === 'agent_message') {
      text = item.text;
      noteText(text);
    }
    if (item.type === 'file_change') noteTool('apply_patch', item.changes);
    if (item.type === 'error') {
      meter.model = /^model rerouted: \S+ -> (\S+)/.exec(item.message)?.[1] ?? meter.model;
      say(item.message);
    }
  }

  return {
    read(event, backingOff) {
      if (event.type === 'item.started' && event.item.type === 'command_execution')
        noteTool('shell', event.item.command);
      if (event.type === 'item.completed') readItem(event.item);
      // Mostly warnings. Only `turn.failed` is a failure.
      if (event.type === 'error') say(event.message);
      if (event.type === 'error' && /^Reconnecting.*status: 429/.test(event.message)) backingOff(event.message);
      if (event.type === 'turn.failed') ending = failure(event.error.message);
      if (event.type === 'turn.completed') {
        countTokens(meter, event.usage?.input_tokens, event.usage?.output_tokens);
        // A refusal shows only as a turn with no message.
        ending = text === undefined ? { status: 'refused', reason: 'it gave no answer' } : answerOf(text);
      }
    },
    ending: () => ending,
  };
}

function failure(message: string): Ending {
  const status = /\bstatus:? (\d{3})\b/.exec(message)?.[1];
  return providerError(message, status === undefined ? undefined : Number(status), resetIn(message));
}

/** `try again at Dec 27th, 2026 6:57 PM`: local time without its seconds, and without the date if that is today. */
function resetIn(message: string): number | undefined {
  const [, date, time] = /try again at (?:(\w+ \d+\w*, \d{4}) )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const reset = Date.parse(`${date?.replace(/(?<=\d)(st|nd|rd|th)/, '') ?? new Date().toDateString()} ${time}`);
  return time === undefined || Number.isNaN(reset) ? undefined : reset + MINUTE;
}
