// Usage: npm run bench [-- name...]. Prints each figure beside a baseline from the same run. See docs/development/performance.md.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, type } from 'node:os';
import { removeRepositories } from './support/repository.mjs';

const all = readdirSync(import.meta.dirname).flatMap((file) => /^(?!run\.)([\w-]+)\.mjs$/.exec(file)?.[1] ?? []);
const names = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = names.find((name) => !all.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${all.join(', ')}.`);
  process.exit(2);
}

// An interrupted run must not leave its jobs behind.
process.on('exit', removeRepositories).on('SIGINT', () => process.exit(130));

const git = execFileSync('git', ['--version'], { encoding: 'utf8' }).trim();
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${type()}, Node ${process.version}, ${git}`;
console.log(`${machine}; load average ${loadavg()[0].toFixed(1)} at the start\n`);
console.log('| Figure | Measured | Baseline | Result | Target | Verdict |\n| --- | --- | --- | --- | --- | --- |');
for (const name of names) {
  const { measure } = await import(`./${name}.mjs`);
  for (const row of await measure()) console.log(`| ${cells(row).join(' | ')} |`);
  removeRepositories();
}

/** A row without a `limit` is only reported. */
function cells({ figure, measured = '', baseline = '', value, unit = '', limit }) {
  const result = `${unit === 'x' ? value.toFixed(2) : Math.round(value)}${unit}`;
  if (limit === undefined) return [figure, measured, baseline, result, '', ''];
  return [figure, measured, baseline, result, `at most ${limit}${unit}`, value <= limit ? 'met' : '**missed**'];
}
