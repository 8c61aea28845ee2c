import type { ClaudeHarness } from '../../config/agents/harnesses.ts';
import { HOUR, MINUTE, SECOND } from '../../model/time.ts';
import { countTokens, countUsd, type Ending, type HarnessDescriptor, type Session } from '../session.ts';
import { answerOf, providerError } from '../trouble.ts';
import { billedKey, cloudNeeds, loginFlags } from './claude-login.ts';
import { type EventReader, flag, runJsonProgram } from './program.ts';

interface Usage {
  input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_read_input_tokens?: number;
  output_tokens?: number;
}

interface Result {
  type: 'result';
  subtype: string;
  is_error: boolean;
  result?: string;
  errors?: string[];
  stop_reason?: string;
  terminal_reason?: string;
  api_error_status?: number | null;
  total_cost_usd?: number;
  permission_denials?: Array<{ tool_name: string; tool_input?: unknown }>;
  usage?: Usage;
}

interface Message {
  id: string;
  model: string;
  usage?: Usage;
  content: Array<{ type: string; text?: string; name?: string; input?: unknown }>;
}

interface RateLimit {
  status: string;
  resetsAt?: number;
  isUsingOverage?: boolean;
  overageStatus?: string;
  unifiedWindows?: { seven_day?: { utilization: number; resetsAt: number } };
}

type Event =
  | Result
  | { type: 'assistant'; message: Message; parent_tool_use_id?: string | null }
  | { type: 'rate_limit_event'; rate_limit_info: RateLimit }
  | { type: 'system'; subtype: string; error?: string };

const HEADLESS = ['-p', '--output-format', 'stream-json', '--verbose'];
// `--restricted --strict-mcp-config` also keeps it from running the checkout's hooks and MCP servers.
const READING = ['--restricted', '--strict-mcp-config', '--tools', 'Read,Grep,Glob', '--permission-mode', 'dontAsk'];
const SHELLS = ['Bash', 'PowerShell'];
const WEB = ['WebFetch', 'WebSearch'];

const EXTRA_USAGE = 'its subscription is used up, and paid extra usage needs budget.extra_usage: true';

const ENV = {
  DISABLE_AUTOUPDATER: '1',
  // It would try even an expired login ten times. The cool-down does the waiting, without holding a slot.
  CLAUDE_CODE_MAX_RETRIES: '3',
  // A background command keeps the program alive after its answer.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  // So a long build must run in the foreground, where it would get two minutes, and ten at most. The job has the limits.
  BASH_DEFAULT_TIMEOUT_MS: String(10 * MINUTE),
  BASH_MAX_TIMEOUT_MS: String(24 * HOUR),
};

/** Claude Code. */
export const claude: HarnessDescriptor<ClaudeHarness> = {
  run: runClaude,
  variables:
    /^(ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|GIT_BASH_PATH|USE_\w+|SKIP_\w+_AUTH|CLIENT_(CERT|KEY\w*)|API_KEY_HELPER_TTL_MS))$/,
  state: ['~/.claude/', '~/.claude.json', '$CLAUDE_CONFIG_DIR/', '$XDG_STATE_HOME/claude/'],
  moreNeeds: (_harness, env) => cloudNeeds(env),
  billedKey,
  detection: { listModels: '/model in claude', models: ['sonnet', 'opus'] },
};

async function runClaude(session: Session<ClaudeHarness>): Promise<Ending> {
  const { model, args = [] } = session.harness;
  const flags = [
    ...HEADLESS,
    ...flag('--model', model),
    // It names its cost only at the end, so it must keep to the budget itself.
    ...flag('--max-budget-usd', session.budget.usdLeft?.toString()),
    ...(session.readOnly ? [...READING, ...loginFlags(session.env)] : writing(session)),
  ];
  return runJsonProgram(session, [...flags, ...args], claudeReader(session), ENV);
}

/** Unlike --dangerously-skip-permissions, this works as root. */
function writing({ env, harness: { web, mcp = [] } }: Session<ClaudeHarness>): string[] {
  const servers = mcp.map((name) => `mcp__${name.replace(/[^\w-]/g, '_')}`);
  const allowed = [...SHELLS, ...(web ? WEB : []), ...servers].join(',');
  return [
    ...flag('--add-dir', env.ORCHESTRATOR_ARTIFACTS),
    '--permission-mode',
    'acceptEdits',
    '--allowedTools',
    allowed,
  ];
}

function claudeReader({ meter, budget, pause, say, noteText, noteTool, noteDenied }: Session): EventReader<Event> {
  const counted = new Set<string>();
  let result: Result | undefined;
  let limit: RateLimit | undefined;

  function readMessage({ id, model, usage, content }: Message, ownModel: boolean): void {
    // Errors come as messages from the model `<synthetic>`.
    if (ownModel && !model.startsWith('<')) meter.model = model;
    // Each block of a message is an event of its own, and repeats the message's usage.
    if (!counted.has(id)) countTokens(meter, inputOf(usage), usage?.output_tokens);
    counted.add(id);
    for (const block of content) {
      if (block.type === 'text') (ownModel ? noteText : say)(block.text ?? '');
      if (block.type === 'tool_use') noteTool(block.name ?? '', block.input, model);
    }
  }

  return {
    read(event) {
      if (event.type === 'assistant') readMessage(event.message, !event.parent_tool_use_id);
      if (event.type === 'system' && event.subtype === 'api_retry') say(`Retrying after ${event.error}`);
      if (event.type === 'result') result = event;
      if (event.type === 'rate_limit_event') {
        limit = event.rate_limit_info;
        const week = limit.unifiedWindows?.seven_day;
        if (week) meter.weekly = { used: week.utilization, resets_at: week.resetsAt * SECOND };
        if (isBilled(limit) && !budget.extraUsage)
          pause({
            cause: 'limit',
            detail: EXTRA_USAGE,
            until: limit.resetsAt ? limit.resetsAt * SECOND : Date.now() + HOUR,
          });
      }
    },
    ending() {
      if (result === undefined) return undefined;
      // Messages are printed before their output is counted, and the result leaves out subagents.
      meter.input = Math.max(meter.input ?? 0, inputOf(result.usage));
      meter.output = Math.max(meter.output ?? 0, result.usage?.output_tokens ?? 0);
      countUsd(meter, result.total_cost_usd);
      for (const { tool_name, tool_input } of result.permission_denials ?? []) noteDenied(tool_name, tool_input);
      return endingOf(result, limit);
    },
  };
}

function endingOf(result: Result, limit: RateLimit | undefined): Ending {
  const detail = result.result ?? result.errors?.join(' ') ?? result.subtype;
  if (result.stop_reason === 'refusal') return { status: 'refused', reason: detail };
  // `subtype` is "success" even for an error.
  if (!result.is_error) return answerOf(result.result);
  if (result.subtype === 'error_max_turns' || result.terminal_reason === 'prompt_too_long')
    return { status: 'failed', reason: detail };
  if (limit?.status === 'rejected' && !isBilled(limit))
    return providerError(detail, 429, limit.resetsAt && limit.resetsAt * SECOND);
  return providerError(detail, result.api_error_status ?? undefined);
}

/** The subscription is used up, and the account lets it go on at a price. */
function isBilled({ status, isUsingOverage, overageStatus = '' }: RateLimit): boolean {
  return isUsingOverage ?? (status === 'rejected' && overageStatus.startsWith('allowed'));
}

function inputOf(usage: Usage = {}): number {
  return (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
}
