import type { ProgramHarness } from '../../config/agents/harnesses.ts';
import { countTokens, countUsd, type Ending, type HarnessDescriptor, type Session } from '../session.ts';
import { answerOf, providerError, retryTime } from '../trouble.ts';
import { type EventReader, flag, runJsonProgram } from './program.ts';
import { READ_BY_BUN, setAside } from './set-aside.ts';

interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

interface Fault {
  name: string;
  data?: { message?: string; statusCode?: number; responseHeaders?: Record<string, string> };
}

type Event =
  | { type: 'step_start' }
  | { type: 'text'; part: { text: string } }
  | { type: 'tool_use'; part: { tool: string; state: { input: unknown } } }
  | { type: 'step_finish'; part: { reason: string; cost: number; tokens: Tokens } }
  | { type: 'error'; error: Fault };

const HEADLESS = ['run', '--format', 'json', '--title', 'orchestrator', '--print-logs', '--log-level', 'ERROR'];
const READER = 'orchestrator-reader';
/** No flag keeps it from running the plugins that these hold or name. */
const PLUGINS = /^(\.opencode|opencode\.jsonc?)$/i;

/** opencode. */
export const opencode: HarnessDescriptor<ProgramHarness> = {
  run: runOpencode,
  variables: /^OPENCODE_CONFIG(_DIR|_CONTENT)?$/,
  state: ['DATA', 'STATE', 'CONFIG'].map((kind) => `$XDG_${kind}_HOME/opencode/`),
  detection: { listModels: 'opencode models' },
};

async function runOpencode(session: Session<ProgramHarness>): Promise<Ending> {
  const { model, args = [] } = session.harness;
  if (session.readOnly) await setAside(session.cwd, PLUGINS, READ_BY_BUN);
  const access = session.readOnly ? ['--pure', '--agent', READER] : ['--auto'];
  const flags = [...HEADLESS, '--dir', session.cwd, ...flag('-m', model), ...access, ...args];
  const env = session.readOnly ? readingEnv(session.env) : session.env;
  return runJsonProgram({ ...session, env }, flags, opencodeReader(session), { OPENCODE_DISABLE_AUTOUPDATE: '1' });
}

/** Its own `plan` agent has a shell, so a reading role gets an agent that is defined here. */
function readingEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const own = JSON.parse(env.OPENCODE_CONFIG_CONTENT ?? '{}') as object;
  const permission = { '*': 'deny', read: 'allow', grep: 'allow', glob: 'allow' };
  // Language servers and formatters may be the repository's own programs.
  const config = { ...own, lsp: false, formatter: false, agent: { [READER]: { mode: 'primary', permission } } };
  return {
    ...env,
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    OPENCODE_DISABLE_CLAUDE_CODE: '1',
    OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
  };
}

function opencodeReader({ meter, say, noteText, noteTool }: Session): EventReader<Event> {
  let text: string | undefined;
  let ending: Ending | undefined;
  return {
    read(event) {
      if (event.type === 'step_start') text = ending = undefined;
      if (event.type === 'text') {
        text = event.part.text;
        noteText(text);
      }
      if (event.type === 'tool_use') noteTool(event.part.tool, event.part.state.input);
      if (event.type === 'error') ending = failure(event.error);
      if (event.type === 'step_finish') {
        const { tokens, cost, reason } = event.part;
        countTokens(meter, tokens.input + tokens.cache.read + tokens.cache.write, tokens.output + tokens.reasoning);
        countUsd(meter, cost);
        // There is no closing event.
        if (reason === 'stop') ending = answerOf(text);
      }
    },
    readLog(line, backingOff) {
      // Only its log shows an error that it means to try again after.
      const error = /message="stream error".* error\.error="(?:\w+: )?(.*)"/.exec(line)?.[1];
      say(error ?? line.replace(/ stack=".*/, ''));
      if (error !== undefined) backingOff(error);
    },
    ending: () => ending,
  };
}

function failure({ name, data = {} }: Fault): Ending {
  const detail = data.message ?? name;
  if (name === 'ContentFilterError') return { status: 'refused', reason: detail };
  if (name === 'ContextOverflowError' || name === 'MessageOutputLengthError')
    return { status: 'failed', reason: detail };
  const status = name === 'ProviderAuthError' ? 401 : data.statusCode;
  return providerError(detail, status, retryTime(data.responseHeaders?.['retry-after']));
}
