import { split } from 'shlex';
import { parse, stringify } from 'yaml';
import { showCommand } from '../model/command.ts';
import { InputError } from '../model/errors.ts';
import type { HarnessKeys } from '../store/config/harness-edit.ts';

/** The form's words for a harness's config keys. */
export const FIELDS: Record<string, [label: string, hint: string]> = {
  command: ['Command', 'As in a shell: node agent.mjs, or for acp: gemini --acp. Optional for other agent programs.'],
  endpoint_url: ['Endpoint URL', 'Such as http://localhost:11434/v1'],
  token_env: ['Token variable', 'The name of the variable that holds its token, never the value.'],
  model: ['Model', 'As that program or endpoint names it.'],
  lineage: ['Lineage', 'The model’s family, such as qwen, where its name does not tell.'],
  auth_env_var: ['Key variable', 'The name of the variable that holds the key, never the value.'],
  args: ['Extra arguments', 'As in a shell: --verbose --title "two words"'],
  web: ['Web', 'true lets it search the web and fetch pages while it writes.'],
  mcp: ['MCP servers', 'Those of yours that it may use while it writes: linear sentry'],
  env: ['Environment', 'Variables to pass on or set: MY_API_KEY LEVEL=2'],
  agent_file: ['Agent file', 'A Markdown file with the model and a prompt.'],
  wrapper: ['Wrapper', 'Goes before the program, such as a sandbox: firejail --quiet'],
  max_steps: ['Most steps', 'How many turns one run may take.'],
  price: ['Price', 'Dollars for a million tokens: { input: 3, output: 15 }'],
  runner: ['Runner', 'Where its jobs run. Empty means this machine.'],
};

/** A value as its field shows it. */
export function fieldText(key: string, value: unknown, kind: string): string {
  if (typeof value === 'string') return value;
  return Array.isArray(value) && takesWords(key, kind)
    ? showCommand(value.map(String))
    : stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trim();
}

/**
 * Keys that were given as text. Empty text removes one, and a list, a map or a count is read as YAML.
 * `formKind` is the harness's kind when they come from the form, where a list of words is typed as in a shell.
 */
export function typed(given: HarnessKeys, formKind?: string): HarnessKeys {
  const read = (key: string, text: string): unknown => {
    if (text === '') return null;
    if (key === 'max_steps' || key === 'web' || /^[[{]/.test(text)) return yamlIn(text);
    return formKind !== undefined && takesWords(key, formKind) ? wordsIn(key, text) : text;
  };
  return Object.fromEntries(
    Object.entries(given).map(([key, value]) => [key, typeof value === 'string' ? read(key, value.trim()) : value]),
  );
}

/** A refusal that speaks of the config's keys and of commands, as someone who fills in the form would know them. */
export function inFormWords(message: string): string {
  const label = (key: string): string => FIELDS[key]?.[0] ?? key;
  return message
    .replace(
      new RegExp(String.raw`\bharnesses\.\S+?\.(${Object.keys(FIELDS).join('|')})\b(\.\d+|\.\w+)?`, 'g'),
      (_all, key: string, part = '') =>
        /^\.\D/.test(String(part)) ? `${label(key)} (${String(part).slice(1)})` : label(key),
    )
    .replace(/\bharnesses\.(?=\S)/g, '')
    .replace(/\b(endpoint_url|token_env|auth_env_var|agent_file|max_steps)\b/g, label)
    .replace(/\broles\.(\w+)/g, 'the $1')
    .replace('review.independence: model', 'Independence to "Another model"')
    .replace('such as lineage: qwen', 'such as qwen')
    .replace(/Name a harness there, or run: .*|Add it under harnesses.*/, 'Choose a harness for it under Routing.')
    .replace(/Change it with: .*/, 'Choose another name, or edit that one.')
    .replace(/(Add it: )?docs\/configuration\.md has an example\./, (_all, add) => (add ? 'Fill it in.' : ''))
    .replace(/^the /, 'The ');
}

/** A `command` harness's command is a shell line, and stays one. */
function takesWords(key: string, kind: string): boolean {
  return ['args', 'env', 'mcp', 'wrapper'].includes(key) || (key === 'command' && kind !== 'command');
}

function wordsIn(key: string, text: string): string[] {
  try {
    // On Windows a backslash parts folders, and escapes nothing.
    return split(
      process.platform === 'win32' ? text.replace(/'[^']*'|\\/g, (part) => (part === '\\' ? '\\\\' : part)) : text,
    );
  } catch {
    throw new InputError(`${FIELDS[key]?.[0]} has a quote that is not closed, or ends in a backslash.`);
  }
}

function yamlIn(text: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch {
    // A shell line may start with a bracket too.
    return text;
  }
}
