import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { InputError } from '../model/errors.ts';
import { packagePath } from '../os/package-files.ts';

type Loader = () => Promise<{ register(program: Command): void }>;

/** Each module with the commands that it registers, in the order of the help. */
const MODULES: Array<[names: string[], load: Loader]> = [
  [['init'], () => import('./commands/setup/init.ts')],
  [['doctor'], () => import('./commands/setup/doctor.ts')],
  [['check-plan'], () => import('./commands/setup/check-plan.ts')],
  [['draft'], () => import('./commands/setup/draft.ts')],
  [['demo'], () => import('./commands/setup/demo.ts')],
  [['tick'], () => import('./commands/tick.ts')],
  [['run'], () => import('./commands/run.ts')],
  [['schedule'], () => import('./commands/setup/schedule.ts')],
  [['tasks'], () => import('./commands/tasks.ts')],
  [['status'], () => import('./commands/status.ts')],
  [['why'], () => import('./commands/why.ts')],
  [['logs'], () => import('./commands/logs.ts')],
  [['standup'], () => import('./commands/standup.ts')],
  [['pause', 'drain', 'resume', 'stop'], () => import('./commands/mode.ts')],
  [
    [
      'answer',
      'note',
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
  [['proposals', 'accept', 'dismiss'], () => import('./commands/proposals.ts')],
  [['lessons'], () => import('./commands/lessons.ts')],
  [['import'], () => import('./commands/setup/import.ts')],
  [['plan'], () => import('./commands/plan.ts')],
  [['harness'], () => import('./commands/setup/harness.ts')],
  [['serve'], () => import('./commands/serve.ts')],
  [['lock'], () => import('./commands/lock.ts')],
  [['skills'], () => import('./commands/setup/skills.ts')],
  // It completes the others, so it has no name here: all are loaded with it.
  [[], () => import('./commands/setup/completion.ts')],
];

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
  const named = MODULES.filter(([names]) => names.includes(name));
  for (const [, load] of named.length > 0 ? named : MODULES) (await load()).register(program);
  return program;
}

function enter(dir: string | undefined): void {
  try {
    if (dir !== undefined) process.chdir(dir);
  } catch {
    throw new InputError(`${dir} is not a folder. Give -C the folder of your repository.`);
  }
}
