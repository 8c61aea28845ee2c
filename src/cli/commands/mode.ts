import type { Command } from 'commander';
import { giveMode, giveStop } from '../../app/give-command.ts';
import { print, printJson, withExamples } from '../output.ts';
import { dropHungRequests, say } from './owner.ts';

const MODES = [
  ['pause', 'paused', 'start and merge nothing; running jobs finish'],
  ['drain', 'draining', 'finish what is open, and start no new task'],
  ['resume', 'running', 'go on after a pause, a drain, a halt or a cool-down'],
] as const;

export function register(program: Command): void {
  for (const [name, mode, description] of MODES) {
    const command = withExamples(program.command(name), name, ...(name === 'resume' ? ['resume --only hardware'] : []))
      .description(description)
      .option('--json', 'print JSON')
      .action(async ({ only, json }: { only?: string; json?: boolean }) => {
        const reply = await giveMode('.', mode, only).finally(dropHungRequests);
        return json ? printJson(reply) : print(reply.message);
      });
    if (name === 'resume')
      command.option(
        '--only <WHAT>',
        'lift just one of pause, contamination, notice, base-check, push, setup, signer, hardware, harness:ALIAS and runner:NAME',
      );
  }
  withExamples(program.command('stop [task]'), 'stop', 'stop T3')
    .description("end a task's jobs and keep it waiting until release, or pause and end all jobs; their work is kept")
    .option('--json', 'print JSON')
    .action(async (task: string | undefined, { json }: { json?: boolean }) => {
      if (task !== undefined) return say({ verb: 'stop', task }, json);
      const reply = await giveStop('.').finally(dropHungRequests);
      return json ? printJson(reply) : print(reply.message);
    });
}
