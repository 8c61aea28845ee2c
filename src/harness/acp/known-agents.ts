import { programName } from '../../config/agents/program-name.ts';
import type { Detection, Needs } from '../session.ts';

/** What the protocol does not tell about a program. One that is not listed works too, given `env` and `sandbox.write`. */
export interface KnownAgent extends Needs, Detection {
  /** Its usual name on PATH. */
  program: string;
  /** Its package's name, as `npx` is given it. */
  alias?: string;
  /** The argument that makes it speak the protocol. */
  start: string;
  /** Which names it takes with `--model`. Others are looked for among the models that it lists. */
  modelFlag?: RegExp;
  env?: Record<string, string>;
}

/** `init` prefers the earlier ones. */
export const KNOWN_AGENTS: KnownAgent[] = [
  {
    program: 'qwen',
    alias: 'qwen-code',
    start: '--acp',
    modelFlag: /./,
    variables: /^(QWEN_(HOME|MODEL)|(DASHSCOPE|BAILIAN_CODING_PLAN)_API_KEY|OPENAI_(API_KEY|BASE_URL|MODEL))$/,
    state: ['~/.qwen/', '$QWEN_HOME/'],
    listModels: '/model in qwen',
  },
  {
    program: 'copilot',
    start: '--acp',
    modelFlag: /[^a-z]/i,
    env: { COPILOT_AUTO_UPDATE: 'false' },
    // Not GH_TOKEN or GITHUB_TOKEN, which it would take too: they are the forge's.
    variables: /^COPILOT_(GITHUB_TOKEN|HOME|MODEL|OFFLINE|PROVIDER_\w+)$/,
    state: ['~/.copilot/', '$COPILOT_HOME/'],
    listModels: '/model in copilot',
    models: ['sonnet', 'gpt'],
  },
  {
    program: 'cursor-agent',
    start: 'acp',
    variables: /^CURSOR_(API_KEY|AUTH_TOKEN|CONFIG_DIR)$/,
    state: ['~/.cursor/', '$XDG_CONFIG_HOME/cursor/', '$CURSOR_CONFIG_DIR/'],
    listModels: 'cursor-agent models',
    models: ['sonnet', 'gpt'],
  },
  {
    program: 'kiro-cli',
    start: 'acp',
    variables: /^KIRO_API_KEY$/,
    state: ['~/.kiro/', '$XDG_DATA_HOME/kiro-cli/'],
    listModels: '/model in kiro-cli',
    models: ['sonnet', 'opus'],
  },
  // After those that work with an ordinary account: a personal Google login no longer serves it.
  {
    program: 'gemini',
    alias: 'gemini-cli',
    start: '--acp',
    modelFlag: /./,
    // Each task's folder is new to it, and in an untrusted one it keeps to its asking mode and loads no settings.
    env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    variables:
      /^(GEMINI_(API_KEY|CLI_HOME|MODEL)|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|CLOUD_(PROJECT|PROJECT_ID|LOCATION)|GENAI_\w+|(GEMINI|VERTEX)_BASE_URL))$/,
    state: ['~/.gemini/', '$GEMINI_CLI_HOME/.gemini/'],
    listModels: '/model in gemini',
    models: ['pro', 'flash'],
  },
  {
    program: 'goose',
    start: 'acp',
    variables: /^GOOSE_\w+$/,
    state: ['DATA', 'STATE', 'CONFIG'].map((kind) => `$XDG_${kind}_HOME/goose/`),
    listModels: 'goose configure',
  },
];

export function knownAgent(command: string[]): KnownAgent | undefined {
  const name = programName(command);
  return KNOWN_AGENTS.find(({ program, alias }) => name === program || name === alias);
}
