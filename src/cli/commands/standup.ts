import { join } from 'node:path';
import type { Command } from 'commander';
import { InputError } from '../../model/errors.ts';
import { listIfPresent, readIfPresent } from '../../os/files.ts';
import { dayOf } from '../../report/standup-data.ts';
import { standupFolder } from '../../report/standup.ts';
import { look } from '../../tick/tick.ts';
import { openWorkspace } from '../../tick/workspace.ts';
import { print, printJson, withExamples } from '../output.ts';

export function register(program: Command): void {
  withExamples(program.command('standup'), 'standup', 'standup 2026-03-14')
    .description("print a day's standup")
    .argument('[DATE]', 'YYYY-MM-DD; today if left out')
    .option('--json', 'print JSON')
    .action(async (given: string | undefined, { json }: { json?: boolean }) => {
      const date = given ?? dayOf(Date.now());
      if (!/^\d{4}-\d\d-\d\d$/.test(date)) throw new InputError(`"${date}" is not a date. Write it as YYYY-MM-DD.`);
      const workspace = await openWorkspace('.');
      const folder = standupFolder(workspace.root);
      let text = await readIfPresent(join(folder, `${date}.md`));
      if (date === dayOf(Date.now())) text ??= await workspace.reporter.draft(await look(workspace));
      if (text === undefined) {
        const newest = (await listIfPresent(folder))
          .filter((name) => name.endsWith('.md'))
          .sort()
          .at(-1);
        throw new InputError(
          `There is no standup for ${date}: no tick ran that day.${newest ? ` The newest is ${newest.slice(0, -3)}.` : ''}`,
        );
      }
      if (json) printJson({ date, standup_md: text });
      else print(text.trimEnd());
    });
}
