// How long verify takes in a warm room on a real project, beside the last release. It runs that project's code.
// `node bench/projects/warm-room.mjs REPOSITORY --edit FILE --check COMMAND [--setup COMMAND] [--keep FOLDER]`
// Its commands find only the programs that `--tool PATH` names, and only the variables that `--env NAME` names.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { parse } from 'yaml';
import { builtRelease } from '../../scripts/release.mjs';
import { median, ratio } from '../support/measure.mjs';
import { checklist, COMMAND, removeRepositories, repository } from '../support/repository.mjs';

const TASKS = 6;
const options = Object.fromEntries(['edit', 'check', 'setup', 'keep'].map((name) => [name, { type: 'string' }]));
for (const name of ['tool', 'env']) options[name] = { type: 'string', multiple: true, default: [] };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (!positionals[0] || !values.edit || !values.check) throw new Error('Give a repository, --edit and --check.');

/** Each task adds a comment to one source file. The first fills the room, and is not counted. */
async function verifyTimes(command, more) {
  const { home, git } = repository(checklist(TASKS), '', command);
  const root = join(home, 'repo');
  git('fetch', '--depth=1', resolve(positionals[0]), 'HEAD');
  git('checkout', 'FETCH_HEAD', '--', '.', ':!ROADMAP.md');
  const agent = `if (process.env.ORCHESTRATOR_ROLE === 'reviewer') console.log('VERDICT: SIGN-OFF');
    else fs.appendFileSync(${JSON.stringify(values.edit)}, '// ' + process.env.ORCHESTRATOR_TASK + '\\n'), console.log('RESULT: done');`;
  for (const tool of values.tool) symlinkSync(tool, join(home, 'bin', basename(tool)));
  const given = Object.fromEntries(values.env.map((name) => [name, process.env[name]]));
  const env = { ...given, PATH: join(home, 'bin'), HOME: home, ORCHESTRATOR_LOCK_DIR: join(home, 'locks') };
  const file = join(root, '.orchestrator', 'config.yaml');
  const config = parse(readFileSync(file, 'utf8'));
  for (const harness of Object.values(config.harnesses)) harness.command = [process.execPath, '-e', agent];
  writeFileSync(file, JSON.stringify({ ...config, checks: [values.check], setup: values.setup ?? [], ...more }));
  git('commit', '--all', '--message', 'The project');
  git('push', 'origin', 'main');
  await promisify(execFile)(process.execPath, [command, '-C', root, 'run', '--until-idle'], { env });

  const jobs = join(root, '.orchestrator', 'state', 'jobs');
  const read = (id, name) => JSON.parse(readFileSync(join(jobs, id, name), 'utf8'));
  const runs = readdirSync(jobs)
    .map((id) => ({ ...read(id, 'spec.json').job, ...read(id, 'result.json') }))
    .filter(({ work }) => work.kind === 'verify')
    .toSorted((a, b) => a.started_at - b.started_at);
  assert.equal(runs.filter(({ outcome }) => outcome.pass).length, TASKS);
  return median(runs.slice(1).map((run) => run.ended_at - run.started_at));
}

// Both run at once, so that a slow spell of the machine falls on both alike.
const sides = await Promise.all([
  verifyTimes(COMMAND, { sandbox: false, checks_keep: values.keep ?? [] }),
  verifyTimes(join(builtRelease(), 'dist', 'orchestrator.js'), {}),
]).finally(removeRepositories);
console.log(ratio('Verify in a warm room against the last release', sides, 'ms', 1.25));
