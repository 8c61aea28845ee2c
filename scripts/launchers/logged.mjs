// The second half of the Windows launcher: logged.mjs ROOT PATH|@FILE SCRIPT ARGUMENT...
// It redirects the output itself, because cmd.exe would take the % and & in a path for its own.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, openSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [root, path, ...args] = process.argv.slice(2);
const state = join(root, '.orchestrator', 'state');
const log = join(state, 'schedule.log');

if (!existsSync(join(state, '.gitignore'))) writeFileSync(join(state, '.gitignore'), '*\n');
let output = 'ignore';
try {
  if (existsSync(log) && statSync(log).size > 2 ** 20) renameSync(log, `${log}.1`);
  output = openSync(log, 'a');
} catch {
  // A viewer that holds the log open must not stop the tick.
}
// An entry that was only printed has no such file, and keeps the PATH that Task Scheduler gives it.
if (!path.startsWith('@')) process.env.PATH = path;
else if (existsSync(path.slice(1))) process.env.PATH = readFileSync(path.slice(1), 'utf8');
const options = { cwd: root, stdio: ['ignore', output, output], windowsHide: true };
const { status, error } = spawnSync(process.execPath, args, options);
if (error) appendFileSync(log, `${error.message}\n`);
process.exitCode = status ?? 1;
