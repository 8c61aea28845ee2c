import type { Command } from 'commander';
import { init } from '../../setup/init.ts';
import { print, withExamples } from '../output.ts';

export function register(program: Command): void {
  withExamples(program.command('init'), 'init')
    .description('write a config for this repository')
    .action(async () => print(await init('.')));
}
