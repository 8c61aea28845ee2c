import { homedir } from 'node:os';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export type Kind = 'claude' | 'codex' | 'opencode' | 'omp' | 'gemini' | 'qwen' | 'copilot';

const KEY = 'made-up-key-0000';
const QUIET = { privacy: { usageStatisticsEnabled: false }, general: { enableAutoUpdate: false } };
const platform = `linux-${process.arch}`;

/** Points a pinned program at the scripted model, and returns its harness. Only for use inside `confined`. */
export function pinnedHarness(kind: Kind, modules: string, url: string, subscription = false) {
  switch (kind) {
    case 'claude':
      process.env[subscription ? 'CLAUDE_CODE_OAUTH_TOKEN' : 'ANTHROPIC_API_KEY'] = KEY;
      return {
        kind,
        model: 'sonnet',
        command: [join(modules, `@anthropic-ai/claude-code-${platform}/claude`)],
        env: [`ANTHROPIC_BASE_URL=${url}`, 'DISABLE_TELEMETRY=1', 'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1'],
      };
    case 'codex':
      process.env.SCRIPTED_KEY = KEY;
      writeHome(
        '.codex/config.toml',
        `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }
`,
      );
      return {
        kind,
        model: 'a',
        command: [process.execPath, join(modules, '@openai/codex/bin/codex.js')],
        env: ['SCRIPTED_KEY'],
      };
    case 'opencode': {
      const options = { baseURL: `${url}/v1`, apiKey: KEY };
      const scripted = { npm: '@ai-sdk/openai-compatible', models: { a: { cost: { input: 3, output: 15 } } }, options };
      writeHome('.config/opencode/opencode.json', JSON.stringify({ share: 'disabled', provider: { scripted } }));
      return {
        kind,
        model: 'scripted/a',
        command: [join(modules, `opencode-${platform}/bin/opencode`)],
        env: ['MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'].map((name) => `OPENCODE_DISABLE_${name}=1`),
      };
    }
    case 'omp': {
      const scripted = { baseUrl: url, apiKey: KEY, auth: 'apiKey', api: 'anthropic-messages', models: [{ id: 'a' }] };
      writeHome('.omp/agent/models.yml', JSON.stringify({ providers: { scripted } }));
      const config = { startup: { checkUpdate: false }, disabledProviders: ['ollama', 'lm-studio', 'llama.cpp'] };
      writeHome('.omp/agent/config.yml', JSON.stringify(config));
      const bun = join(modules, `@oven/bun-${platform.replace('arm64', 'aarch64')}/bin/bun`);
      return { kind, model: 'scripted/a', command: [bun, join(modules, '@oh-my-pi/pi-coding-agent/dist/cli.js')] };
    }
    case 'gemini':
      process.env.GEMINI_API_KEY = KEY;
      writeHome(
        '.gemini/settings.json',
        JSON.stringify({ ...QUIET, security: { auth: { selectedType: 'gemini-api-key' } } }),
      );
      return {
        kind: 'acp',
        model: 'gemini-2.5-pro',
        command: [join(modules, '@google/gemini-cli/bundle/gemini.js'), '--acp'],
        env: [`GOOGLE_GEMINI_BASE_URL=${url}`],
      };
    case 'qwen':
      process.env.OPENAI_API_KEY = KEY;
      // After each turn it would ask the model what to remember.
      writeHome('.qwen/settings.json', JSON.stringify({ ...QUIET, memory: { enableManagedAutoMemory: false } }));
      return {
        kind: 'acp',
        model: 'qwen3-coder',
        command: [join(modules, '.bin/qwen'), '--acp'],
        env: [`OPENAI_BASE_URL=${url}/v1`, 'OPENAI_MODEL=qwen3-coder'],
      };
    case 'copilot':
      process.env.COPILOT_PROVIDER_API_KEY = KEY;
      return {
        kind: 'acp',
        model: 'gpt-4.1',
        command: [join(modules, `@github/copilot-${platform}/copilot`), '--acp'],
        env: ['COPILOT_OFFLINE=true', `COPILOT_PROVIDER_BASE_URL=${url}/v1`],
      };
  }
}

export function writeHome(path: string, text: string) {
  mkdirSync(dirname(join(homedir(), path)), { recursive: true });
  writeFileSync(join(homedir(), path), text);
}
