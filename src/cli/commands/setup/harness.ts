import { Argument, type Command, InvalidArgumentError } from 'commander';
import { harnessViews, loadHarnessConfig, tryHarness } from '../../../app/harnesses.ts';
import { HARNESS_KINDS } from '../../../config/agents/harnesses.ts';
import { CONFIG_PATH } from '../../../config/location.ts';
import { findCheckout } from '../../../git/checkout.ts';
import { describeDeeds, type Probe } from '../../../harness/probe.ts';
import { type Role, ROLES, ROUTE_NAMES, type RouteName } from '../../../model/agent.ts';
import { InputError } from '../../../model/errors.ts';
import { printable } from '../../../model/text/text.ts';
import { parseDuration } from '../../../model/time.ts';
import { editHarnesses, type HarnessEdit, type HarnessKeys } from '../../../store/config/harness-edit.ts';
import { collect } from '../../arguments.ts';
import { paint, print, printJson, table, withExamples } from '../../output.ts';

/** The rest are the config's keys, in camel case. */
type KeyOptions = { role?: Role[]; unset?: string[]; enable?: boolean; disable?: boolean } & HarnessKeys;

export function register(program: Command): void {
  const harness = program.command('harness').description('list, edit and test the agents that do the work');
  withExamples(harness, 'harness list', 'harness add second --kind codex --role reviewer', 'harness test');
  withExamples(harness.command('list'), 'harness list', 'harness list --json')
    .description('show each harness, its roles and its state')
    .option('--json', 'print JSON')
    .action(list);

  withExamples(
    withKeyOptions(harness.command('add <alias> [command...]')),
    'harness add second --kind codex --role reviewer',
    'harness add local --kind minimal --endpoint-url http://localhost:11434/v1 --model <model>',
    'harness add mine --kind command --lineage qwen -- node agent.mjs',
  )
    .description('add a harness to the config')
    .action((alias: string, command: string[], options: KeyOptions) => change('add', alias, command, options));

  withExamples(withKeyOptions(harness.command('set <alias> [command...]')), 'harness set second --disable')
    .description('change a harness')
    .option('--enable', 'give it work again')
    .option('--unset <key>', 'remove a key (repeatable)', collect)
    .action((alias: string, command: string[], options: KeyOptions) => change('set', alias, command, options));

  withExamples(harness.command('remove <alias>'), 'harness remove second')
    .description('remove a harness, also from its roles and tiers')
    .action((alias: string) => save([{ verb: 'remove', alias }], `Removed ${alias}`));

  withExamples(harness.command('route'), 'harness route implementer main local', 'harness route planner')
    .description("set a role's harnesses, first choice first; none unmaps the role")
    .addArgument(new Argument('<role>').choices(ROUTE_NAMES))
    .argument('[aliases...]')
    .action((role: RouteName, route: string[]) => save([{ verb: 'route', role, route }], `Routed the ${role}`));

  withExamples(harness.command('test [alias]'), 'harness test', 'harness test second')
    .description('have a harness, or each enabled one, read a file, and if it writes, write one and run a command')
    .option('--timeout <duration>', 'how long to wait for each run (default: 2m)', duration)
    .option('--json', 'print JSON')
    .action(test);
}

function withKeyOptions(command: Command): Command {
  return command
    .option('--kind <kind>', `one of ${HARNESS_KINDS.join(', ')}`)
    .option('--model <model>', 'the model, as that program or endpoint names it')
    .option('--lineage <family>', "the model's family, where its name does not tell")
    .option('--endpoint-url <url>', 'for minimal and the AG-UI kinds')
    .option('--auth-env-var <name>', "the variable that holds the endpoint's key")
    .option('--token-env <name>', "the variable that holds an external harness's token")
    .option('--agent-file <path>', 'take the model and a prompt from this file')
    .option('--env <name>', 'a variable to pass on, or NAME=value (repeatable; replaces the list)', collect)
    .option('--role <role>', "make it this role's first choice (repeatable)", collectRole)
    .option('--disable', 'give it no work');
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const { root } = await findCheckout('.');
  const harnesses = await harnessViews(root);
  if (json) return printJson({ harnesses });
  const rows = harnesses.map(({ alias, kind, model, lineage, roles, state, detail }) => [
    alias,
    kind,
    model ?? '-',
    lineage ?? '-',
    roles.join(', ') || '-',
    detail === undefined ? state : `${state}: ${detail}`,
  ]);
  const heading = ['HARNESS', 'KIND', 'MODEL', 'LINEAGE', 'ROLES', 'STATE'];
  print(table([heading, ...rows], (cell, _, row) => (row === 0 ? paint('dim', cell) : cell)));
}

async function change(verb: 'add' | 'set', alias: string, command: string[], options: KeyOptions): Promise<void> {
  const { role: roles = [], unset = [], enable, disable, ...given } = options;
  const keys: HarnessKeys = {
    // First in the config, whatever the order of the flags.
    ...(given.kind !== undefined && { kind: given.kind }),
    ...(command.length > 0 && { command: isShellLine(command, given.kind) ? command[0] : command }),
    ...Object.fromEntries(Object.entries(given).map(([name, value]) => [snakeCase(name), value])),
    ...Object.fromEntries(unset.map((key) => [key.replaceAll('-', '_'), null])),
    ...(enable && { enabled: null }),
    ...(disable && { enabled: false }),
  };
  if (enable && disable) throw new InputError('Give --enable or --disable, not both.');
  if (verb === 'set' && Object.keys(keys).length + roles.length === 0) {
    throw new InputError('Say what to change, such as --model or --disable. See: orchestrator harness set --help');
  }
  const routing = roles.map((role): HarnessEdit => ({ verb: 'prefer', role, alias }));
  await save([{ verb, alias, keys }, ...routing], `${verb === 'add' ? 'Added' : 'Changed'} ${alias}`);
}

async function save(edits: HarnessEdit[], done: string): Promise<void> {
  const { problem } = await editHarnesses((await findCheckout('.')).root, edits);
  print(printable(`${done} in ${CONFIG_PATH}.${problem === undefined ? '' : `\nStill to mend: ${problem}`}`));
}

async function test(alias: string | undefined, { timeout, json }: { timeout?: number; json?: boolean }): Promise<void> {
  const { root } = await findCheckout('.');
  const config = await loadHarnessConfig(root);
  const callable = Object.entries(config.harnesses).filter(
    ([, { kind, enabled }]) => kind !== 'external' && enabled !== false,
  );

  const interrupt = new AbortController();
  process.on('SIGINT', () => interrupt.abort());
  const results: Probe[] = [];
  for (const name of alias === undefined ? callable.map(([key]) => key) : [alias]) {
    if (interrupt.signal.aborted) break;
    const probe = await tryHarness(config, root, name, { timeout, signal: interrupt.signal });
    results.push(probe);
    if (!json) print(describe(probe));
    if (!json && probe.ok && probe.warning) process.stderr.write(printable(`${name}: warning: ${probe.warning}\n`));
  }
  if (json) printJson({ results });
  if (!results.every(({ ok }) => ok)) process.exitCode = 1;
}

function describe(probe: Probe): string {
  if (!probe.ok) return `${probe.alias}: ${paint('red', 'failed')}: ${probe.error}`;
  const model = probe.model === null ? '' : ` (${printable(probe.model)})`;
  return `${probe.alias}: ${paint('green', 'answered')} in ${probe.latency_ms} ms${model}: ${probe.warning ? probe.answer : describeDeeds(probe)}`;
}

/** One quoted word with spaces in it. For the agent programs, `command` is always a list, so it stays one word. */
function isShellLine(command: string[], kind: unknown): boolean {
  return (
    command.length === 1 && (kind === undefined || kind === 'command' || kind === 'acp') && /\s/.test(command[0] ?? '')
  );
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function collectRole(value: string, earlier: string[] = []): string[] {
  if (!ROLES.some((role) => role === value)) throw new InvalidArgumentError(`Use one of: ${ROLES.join(', ')}.`);
  return collect(value, earlier);
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms > 2 ** 31 - 1) throw new InvalidArgumentError('Write a duration, such as 30s or 5m.');
  return ms;
}
