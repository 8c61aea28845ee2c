import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { findCheckout } from '../../../git/checkout.ts';
import { InputError } from '../../../model/errors.ts';
import { oneLine } from '../../../model/text/text.ts';
import { formatDuration } from '../../../model/time.ts';
import { statePath } from '../../../os/state-folder.ts';
import { entryName, tickEntry } from '../../../setup/schedule/entry.ts';
import {
  chooseDriver,
  type DriverName,
  DRIVERS,
  installSchedule,
  lastRun,
  removeSchedule,
} from '../../../setup/schedule/index.ts';
import { asUtf16 } from '../../../setup/schedule/windows.ts';
import { loadConfig } from '../../../store/config/config-file.ts';
import { paint, print, printJson, withExamples } from '../../output.ts';

interface Options {
  driver?: DriverName;
  json?: boolean;
  out?: string;
}

type Action = (root: string, driver: DriverName, options: Options) => Promise<void>;

export function register(program: Command): void {
  const schedule = withExamples(program.command('schedule'), 'schedule install', 'schedule status').description(
    "have the operating system's scheduler run the ticks",
  );
  const add = (name: string, description: string, action: Action): Command =>
    withExamples(schedule.command(name), `schedule ${name}`, `schedule ${name} --driver systemd`)
      .description(description)
      .addOption(
        new Option('--driver <D>', "the scheduler; this system's usual one if left out").choices(Object.keys(DRIVERS)),
      )
      .action(async (options: Options) => {
        const { root } = await findCheckout('.');
        await action(root, await chooseDriver(root, options.driver), options);
      });
  add('install', "add this repository's entry, or bring it up to date", install);
  add('remove', 'remove the entry; running jobs go on', remove);
  add('status', 'show whether it is installed, and its last run', status).option('--json', 'print JSON');
  add('print', 'print the entry, and install nothing', show)
    .option('--out <FOLDER>', 'write its files there, each in the encoding that its scheduler needs')
    .option('--json', 'print JSON');
}

async function install(root: string, driver: DriverName): Promise<void> {
  const config = await loadConfig(root);
  const { entry, note } = await installSchedule(root, config, driver);
  print(`Installed ${entry.name}: ${driver} ticks every ${formatDuration(entry.interval)}.${note ? ` ${note}` : ''}`);
  print(`Its log is ${statePath(root, 'schedule.log')}.`);
  if (config.env_file === undefined)
    print("It has this PATH, but none of this shell's tokens: put those in an env_file.");
  print(`To prove that it works: ${paint('cyan', 'orchestrator doctor --schedule')}`);
}

async function remove(root: string, driver: DriverName): Promise<void> {
  const removed = await removeSchedule(root, driver);
  print(
    removed
      ? 'Removed. Running jobs go on. To end them: orchestrator stop'
      : `${driver} has no entry for this repository.`,
  );
}

async function status(root: string, driver: DriverName, { json }: Options): Promise<void> {
  const [name, log] = [entryName(root), statePath(root, 'schedule.log')];
  const installed = await DRIVERS[driver].installed(name).catch((error: unknown) => {
    // A scheduler that is not there has no entry.
    if (error instanceof InputError) return false;
    throw error;
  });
  const { lines, exit } = await lastRun(root);
  if (json) return printJson({ driver, name, installed, log, last_exit: exit ?? null, last_run: lines });
  print(
    installed
      ? `${driver} has the entry ${name}.`
      : `${driver} has no entry for this repository: orchestrator schedule install`,
  );
  if (lines.length > 0) print(`\nThe last run, from ${log}:\n${lines.map((line) => `  ${oneLine(line)}`).join('\n')}`);
  else if (installed) print('It has not run yet. To prove that it can: orchestrator doctor --schedule');
}

async function show(root: string, driver: DriverName, { json, out }: Options): Promise<void> {
  const rendered = await DRIVERS[driver].render(tickEntry(root, await loadConfig(root)));
  const files = Object.entries(rendered);
  if (out !== undefined) {
    await mkdir(out, { recursive: true });
    for (const [name, text] of files) await writeFile(join(out, name), driver === 'windows' ? asUtf16(text) : text);
  }
  if (json) printJson({ driver, files: rendered });
  else if (out !== undefined) print(files.map(([name]) => `Wrote ${join(out, name)}.`).join('\n'));
  else
    print(
      files
        .map(([name, text]) => (files.length > 1 ? `# ${name}\n${text}` : text))
        .join('\n')
        .trimEnd(),
    );
}
