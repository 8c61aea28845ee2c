import * as z from 'zod';
import type { Role } from '../../model/agent.ts';
import { budgetSchema } from './budget.ts';
import { commandSchema, count, listOf, type Parsed, textSchema } from '../values.ts';

export type HarnessConfig = z.infer<typeof harnessSchema>;
export type CommandHarness = z.infer<typeof commandHarness>;
export type ProgramHarness = ClaudeHarness | CodexHarness | z.infer<typeof programHarness>;
export type ClaudeHarness = z.infer<typeof claudeHarness>;
export type CodexHarness = z.infer<typeof codexHarness>;
export type AcpHarness = z.infer<typeof acpHarness>;
export type EndpointHarness = z.infer<typeof endpointHarness>;
export type RunnableHarness = Exclude<HarnessConfig, { kind: 'external' }>;
export type Critic = z.infer<typeof critic>;
export type RoutedRole = Exclude<Role, 'critic'>;

/** The config's keys that concern agents. */
export type AgentsConfig = Parsed<typeof agentsConfigShape>;

/** Safe for an alias such as `constructor`. */
export function harnessNamed(config: AgentsConfig, alias: string): HarnessConfig | undefined {
  return Object.hasOwn(config.harnesses, alias) ? config.harnesses[alias] : undefined;
}

export function aliasFault(alias: string): string | undefined {
  if (/^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(alias)) return undefined;
  return `${JSON.stringify(alias)} cannot name a harness. Start with a letter, and use letters, digits, "-", "_" and ".".`;
}

/** Whether a variable's name says that it holds a secret. */
export function namesSecret(name: string): boolean {
  return /((^|_)(KEY|PAT)|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$/i.test(name);
}

// No message repeats the value: it may be a secret that was pasted in the wrong place.
const variable = z
  .string()
  .regex(/^[A-Z_][A-Z0-9_]*$/, 'must be the name of an environment variable, such as MY_API_KEY, not its value.');
const envEntry = z
  .string('must be NAME or NAME=value.')
  .regex(/^[A-Za-z_]\w*(=|$)/, 'must be NAME or NAME=value.')
  .refine(
    (entry) => !/=./s.test(entry) || !namesSecret(entry.slice(0, entry.indexOf('='))),
    'would keep a secret in the config. List only its name, and set it in the environment.',
  );
const url = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL, such as http://localhost:11434/v1.' })
  .refine(
    (text) => !/^[^/]*\/\/[^/]*@|[?&][\w-]*(key|token|secret)=/i.test(text),
    'would keep a secret in the config. Put it in a variable, and name that in auth_env_var.',
  );
const words = listOf(z.union([z.string(), z.number().transform(String)]));
const argv = words.refine((list) => Boolean(list[0]), 'must name a program.');
const dollars = z.number('must be a number of dollars.').nonnegative('must not be negative.');

const common = {
  enabled: z.boolean().optional(),
  model: textSchema.regex(/^(?!-)/, 'must not start with a dash.').optional(),
  lineage: textSchema.optional(),
  /** The name of the runner that its jobs go to. */
  runner: textSchema.optional(),
};

/** What every harness that is run here has. */
const local = {
  ...common,
  /** `NAME` passes a variable on, and `NAME=value` sets one. */
  env: listOf(envEntry).optional(),
  /** Goes before the program's own arguments. */
  wrapper: argv.optional(),
  /** A Markdown file whose front matter names the model and whose body is put before the prompt. */
  agent_file: textSchema.optional(),
  /** Dollars for a million tokens. */
  price: z.strictObject({ input: dollars, output: dollars }).optional(),
};

const commandHarness = z.strictObject({ kind: z.literal('command'), command: commandSchema, ...local });

const program = {
  /** The program, where it is not on the PATH under its usual name. */
  command: argv.optional(),
  args: words.optional(),
  ...local,
};
/** Lets a writing role search the web and fetch pages. */
const web = z.boolean().optional();
const serverName = z.string().regex(/^\w[\w .:-]*$/, 'must name an MCP server, as `claude mcp list` shows it.');

const claudeHarness = z.strictObject({
  kind: z.literal('claude'),
  ...program,
  web,
  /** The owner's MCP servers whose tools a writing role may call. */
  mcp: listOf(serverName).optional(),
});
const codexHarness = z.strictObject({ kind: z.literal('codex'), ...program, web });
const programHarness = z.strictObject({ kind: z.enum(['opencode', 'omp']), ...program });

/** A program that speaks the Agent Client Protocol. */
const acpHarness = z.strictObject({
  kind: z.literal('acp'),
  ...program,
  command: z.preprocess((value) => (typeof value === 'string' ? wordsOfLine(value) : value), argv),
  web,
});

/** Quotes group, and a backslash is an ordinary character, as a Windows path needs. */
function wordsOfLine(line: string): string[] {
  return (line.match(/("[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** A model or an agent behind a URL, whose tools run here. */
const endpointHarness = z.strictObject({
  kind: z.enum(['minimal', 'remote-ag-ui', 'crewai', 'langgraph']),
  endpoint_url: url,
  /** The variable that holds its bearer token. */
  auth_env_var: variable.optional(),
  max_steps: count(1).optional(),
  ...local,
});

/** An outside agent that claims work over HTTP. */
const externalHarness = z.strictObject({ kind: z.literal('external'), token_env: variable, ...common });

export const harnessSchema = z.discriminatedUnion('kind', [
  commandHarness,
  claudeHarness,
  codexHarness,
  programHarness,
  acpHarness,
  endpointHarness,
  externalHarness,
]);
export const HARNESS_KEYS = [...new Set(harnessSchema.options.flatMap(({ shape }) => Object.keys(shape)))];
export const HARNESS_KINDS = harnessSchema.options.flatMap(({ shape: { kind } }): string[] =>
  'options' in kind ? kind.options : [kind.value],
);

const route = listOf(textSchema);
const critic = z.preprocess(
  (value) => (typeof value === 'string' ? { harness: value } : value),
  z.strictObject({ harness: textSchema, focus: textSchema.default('general') }),
);

export const agentsConfigShape = {
  harnesses: z.record(z.string(), harnessSchema),
  /** Each role's harnesses in order of preference. Critics are no fallbacks: all of them run. */
  roles: z
    .strictObject({
      implementer: route.optional(),
      reviewer: route.optional(),
      planner: route.optional(),
      diagnoser: route.optional(),
      fixer: route.optional(),
      rebaser: route.optional(),
      escalation: route.optional(),
      tester: route.optional(),
      critic: listOf(critic).optional(),
    })
    .prefault({}),
  tiers: z.record(z.string(), route).default({}),
  budget: budgetSchema,
};
