import type { Command } from 'commander';
import { readPythonLedger } from '../../../setup/python/python-ledger.ts';
import { takeOver } from '../../../setup/python/take-over.ts';
import { observe } from '../../../tick/observe.ts';
import { withLedger } from '../../../app/owner.ts';
import { openWorkspace } from '../../../app/workspace.ts';
import { print, printJson, table, withExamples } from '../../output.ts';

interface Options {
  draftedBy: string;
  json?: boolean;
}

export function register(program: Command): void {
  withExamples(program.command('import <ledger>'), 'import .astroray_plan/.orchestrator-state.json')
    .description("take over the Python orchestrator's ledger; the file is left as it is")
    .option(
      '--drafted-by <LINEAGE>',
      'the model family that wrote its pull requests, which will then not review them',
      'anthropic',
    )
    .option('--json', 'print JSON')
    .action(async (path: string, { draftedBy, json }: Options) => {
      const old = await readPythonLedger(path);
      const workspace = await openWorkspace('.');
      const entries = await withLedger(workspace, async (ledger) => {
        const taken = takeOver(await observe(workspace, ledger, { fetch: true }), old, draftedBy.toLowerCase());
        await workspace.store.save(taken.ledger);
        await workspace.store.record(taken.events);
        return taken.entries;
      });
      if (json) return printJson({ entries });
      const rows = entries.map(({ pr, task, detail }) => [pr === null ? '' : `#${pr}`, task ?? '', detail]);
      print(rows.length > 0 ? table(rows) : `${path} has no entries.`);
    });
}
