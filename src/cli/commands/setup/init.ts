import type { Command } from 'commander';
import type { Fitted } from '../../../app/fit-sandbox.ts';
import { findCheckout } from '../../../git/checkout.ts';
import { CONFIG_PATH } from '../../../config/location.ts';
import { unconfinedNotice } from '../../../sandbox/bubblewrap.ts';
import { init, type Initialised, SCHEMA_PATH, writeSchema } from '../../../setup/init.ts';
import { paint, print, table, withExamples, wrap } from '../../output.ts';

export function register(program: Command): void {
  withExamples(program.command('init'), 'init', 'init --sandbox', 'init --schema')
    .description('write a config for this repository')
    .option('--sandbox', 'require the sandbox, so that nothing runs where it cannot work')
    .option('--no-checks', 'do not try setup and the checks in the sandbox')
    .option('--schema', "only refresh the config's JSON Schema, as after an upgrade")
    .action(async ({ schema, sandbox, checks }: { schema?: boolean; sandbox?: boolean; checks: boolean }) => {
      if (schema) {
        await writeSchema((await findCheckout('.')).root);
        return print(`Wrote ${SCHEMA_PATH}.`);
      }
      const made = await init('.', { sandbox });
      const { found, missing, noSandbox } = made;
      const fitted = checks && noSandbox === undefined ? await tryInSandbox(made) : {};
      found.push(['sandbox', noSandbox === undefined ? ['on', fitted.found ?? []].flat().join('; ') : 'off']);
      if (fitted.missing !== undefined) missing.push(fitted.missing);
      print(`Wrote ${CONFIG_PATH}.\n`);
      print(table(found.map(([name, value]) => ['', name, value])));
      if (missing.length > 0) print(`\n${paint('yellow', 'Still to fill in')}`);
      for (const line of missing) print(`  - ${wrap(line, 4)}`);
      print('\nMerging is automatic: a change lands once its checks pass and a second model has signed it off.');
      print('To approve each one yourself, set merge.auto to false.');
      if (noSandbox !== undefined) print(`\nSandbox: ${wrap(`${unconfinedNotice(noSandbox)}.`, 9)}`);
      print('\nBefore you leave it alone, orchestrator check-plan asks what only you can settle in the roadmap.');
      print(`\n${missing.length > 0 ? 'Then' : 'Next'}: ${paint('cyan', 'orchestrator doctor')}`);
    });
}

/** Ctrl-C ends the trial, and the config stays. */
async function tryInSandbox(made: Initialised): Promise<Fitted> {
  const { fitSandbox } = await import('../../../app/fit-sandbox.ts');
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.once(signal, () => interrupt.abort());
  return fitSandbox(made, { signal: interrupt.signal, announce: (text) => print(`${wrap(text, 0)}\n`) });
}
