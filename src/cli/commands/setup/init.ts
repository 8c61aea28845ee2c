import type { Command } from 'commander';
import { findCheckout } from '../../../git/checkout.ts';
import { CONFIG_PATH } from '../../../config/location.ts';
import { init, SCHEMA_PATH, writeSchema } from '../../../setup/init.ts';
import { paint, print, table, withExamples, wrap } from '../../output.ts';

export function register(program: Command): void {
  withExamples(program.command('init'), 'init', 'init --sandbox', 'init --schema')
    .description('write a config for this repository')
    .option('--sandbox', 'confine agents, setup and checks with bubblewrap')
    .option('--schema', "only refresh the config's JSON Schema, as after an upgrade")
    .action(async ({ schema, sandbox }: { schema?: boolean; sandbox?: boolean }) => {
      if (schema) {
        await writeSchema((await findCheckout('.')).root);
        return print(`Wrote ${SCHEMA_PATH}.`);
      }
      const { found, missing, offersSandbox } = await init('.', { sandbox });
      print(`Wrote ${CONFIG_PATH}.\n`);
      print(table(found.map(([name, value]) => ['', name, value])));
      if (missing.length > 0) print(`\n${paint('yellow', 'Still to fill in')}`);
      for (const line of missing) print(`  - ${wrap(line, 4)}`);
      print('\nMerging is automatic: a change lands once its checks pass and a second model has signed it off.');
      print('To approve each one yourself, set merge.auto to false.');
      if (offersSandbox)
        print('\nAgents run with your rights. This machine can confine them: uncomment sandbox: true.');
      print(`\n${missing.length > 0 ? 'Then' : 'Next'}: ${paint('cyan', 'orchestrator doctor')}`);
    });
}
