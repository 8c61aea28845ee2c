import type { Command } from 'commander';
import { findCheckout } from '../../git/checkout.ts';
import { InputError } from '../../model/errors.ts';
import { printable } from '../../model/text/text.ts';
import { listIfPresent, readIfPresent } from '../../os/files.ts';
import { readHealth } from '../../report/health.ts';
import { dayOf } from '../../report/standup/data.ts';
import { standupFolder, standupPath } from '../../report/standup/standup.ts';
import { look } from '../../tick/tick.ts';
import { readableSettings } from '../../app/upkeep.ts';
import { openWorkspace } from '../../app/workspace.ts';
import { print, printJson, withExamples } from '../output.ts';

export function register(program: Command): void {
  withExamples(program.command('standup'), 'standup', 'standup yesterday', 'standup 2026-03-14')
    .description("print a day's standup")
    .argument('[DATE]', 'YYYY-MM-DD or yesterday; today if left out')
    .option('--json', 'print JSON')
    .action(async (given: string | undefined, { json }: { json?: boolean }) => {
      const date = dateOf(given);
      const { root } = await findCheckout('.');
      const folder = standupFolder(root, await readableSettings(root));
      const written = await readIfPresent(await standupPath(folder, date));
      const text = date === dayOf(Date.now()) ? await today(root, written) : written;
      if (text === undefined) {
        const days = (await listIfPresent(folder)).flatMap((name) => /^\d{4}-\d\d-\d\d/.exec(name) ?? []);
        const newest = days.length > 0 ? ` The newest is ${days.sort().at(-1)}.` : '';
        throw new InputError(`There is no standup for ${date}: no tick ran that day.${newest}`);
      }
      if (json) printJson({ date, standup_md: text });
      else print(printable(text).trimEnd());
    });
}

function dateOf(given = 'today'): string {
  if (given === 'today') return dayOf(Date.now());
  // Not 24 hours ago: a day may have 23 or 25.
  if (given === 'yesterday') return dayOf(new Date().setHours(0, 0, 0, 0) - 1);
  if (/^\d{4}-\d\d-\d\d$/.test(given) && !Number.isNaN(Date.parse(given))) return given;
  throw new InputError(`"${given}" is not a date. Write it as YYYY-MM-DD.`);
}

/** What was written cannot say that ticks have stopped since, so a fresh draft does. */
async function today(root: string, written: string | undefined): Promise<string> {
  try {
    const workspace = await openWorkspace(root);
    const view = await look(workspace);
    return written !== undefined && !(await readHealth(root, view)).overdue
      ? written
      : await workspace.reporter.draft(view);
  } catch (error) {
    if (written === undefined) throw error;
    return written;
  }
}
