import type { Command } from 'commander';
import { plural } from '../../model/text.ts';
import { setMode, stopAll } from '../../app/owner.ts';
import { openControls } from '../../app/workspace.ts';
import { print, withExamples } from '../output.ts';

const MODES = [
  [
    'pause',
    'paused',
    'start and merge nothing; running jobs finish',
    'Paused. Running jobs finish, and nothing starts or merges.',
  ],
  [
    'drain',
    'draining',
    'finish what is open, and start no new task',
    'Draining. Open changes go on, and no new task starts.',
  ],
  ['resume', 'running', 'go on after a pause, a drain, a halt or a cool-down', 'Resumed. The next tick carries on.'],
] as const;

export function register(program: Command): void {
  for (const [name, mode, description, said] of MODES) {
    withExamples(program.command(name), name)
      .description(description)
      .action(async () => {
        await setMode(await openControls('.'), mode);
        print(said);
      });
  }
  withExamples(program.command('stop'), 'stop')
    .description('pause, and end all jobs; their work is kept')
    .action(async () => {
      const ended = await stopAll(await openControls('.'));
      print(`Paused, and ended ${plural(ended, 'job')}. Their work is kept. To go on: orchestrator resume`);
    });
}
