import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { InputError } from '../model/errors.ts';
import { packagePath } from '../os/package-files.ts';

type Loader = () => Promise<{ register(program: Command): void }>;
type Module = [names: string[], load: Loader];

/** Under each heading of the help, in its order: the modules, each with the commands that it registers. */
const GROUPS: Record<string, Module[]> = {
  'Start here:': [
    [['init'], () => import('./commands/setup/init.ts')],
    [['doctor'], () => import('./commands/setup/doctor.ts')],
    [['run'], () => import('./commands/run.ts')],
    [['status'], () => import('./commands/status.ts')],
    [['standup'], () => import('./commands/standup.ts')],
  ],
  'Plan the work:': [
    [['draft'], () => import('./commands/setup/draft.ts')],
    [['check-plan'], () => import('./commands/setup/check-plan.ts')],
    [['tasks'], () => import('./commands/tasks.ts')],
    [['proposals', 'accept', 'dismiss'], () => import('./commands/proposals.ts')],
  ],
  'Run and stop:': [
    [['schedule'], () => import('./commands/setup/schedule.ts')],
    [['tick'], () => import('./commands/tick.ts')],
    [['pause', 'drain', 'resume', 'stop'], () => import('./commands/mode.ts')],
    [['lock'], () => import('./commands/lock.ts')],
  ],
  'Look closer:': [
    [['why'], () => import('./commands/why.ts')],
    [['diff'], () => import('./commands/diff.ts')],
    [['logs'], () => import('./commands/logs.ts')],
    [['lessons'], () => import('./commands/lessons.ts')],
    [['serve'], () => import('./commands/serve.ts')],
  ],
  'Decide about a task:': [
    [
      [
        'answer',
        'note',
        'revise',
        'approve',
        'overrule',
        'hold',
        'release',
        'take',
        'hand-back',
        'cancel',
        'retry',
        'revert',
        'adopt',
      ],
      () => import('./commands/owner.ts'),
    ],
  ],
  'Migrate from the Python orchestrator:': [
    [['import'], () => import('./commands/setup/import.ts')],
    [['plan'], () => import('./commands/plan.ts')],
  ],
  'Set up and learn:': [
    [['demo'], () => import('./commands/setup/demo.ts')],
    [['harness'], () => import('./commands/setup/harness.ts')],
    [['skills'], () => import('./commands/setup/skills.ts')],
    // It completes the others, so it has no name here: all are loaded with it.
    [[], () => import('./commands/setup/completion.ts')],
  ],
};

/** Loads only the command that `args` names, or all of them when it names none. */
export async function buildProgram(args: string[]): Promise<Command> {
  const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as Record<
    string,
    string
  >;
  const program = new Command('orchestrator')
    .description(description ?? '')
    .version(version ?? '')
    .option('-C <dir>', 'run as if started in this folder')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .hook('preAction', () => enter(program.opts<{ C?: string }>().C));

  const name = args.find((arg, index) => !arg.startsWith('-') && args[index - 1] !== '-C') ?? '';
  const modules = Object.entries(GROUPS).flatMap(([heading, group]) =>
    group.map(([names, load]) => ({ heading, names, load })),
  );
  const named = modules.filter(({ names }) => names.includes(name));
  for (const { heading, load } of named.length > 0 ? named : modules)
    (await load()).register(program.commandsGroup(heading));
  // Asked for by name, `help` joins the last group. Left implicit, it would get a heading of its own.
  program.helpCommand('help [command]', 'show the options and examples of a command');
  return program;
}

function enter(dir: string | undefined): void {
  try {
    if (dir !== undefined) process.chdir(dir);
  } catch {
    throw new InputError(`${dir} is not a folder. Give -C the folder of your repository.`);
  }
}
