import { didYouMean } from '../model/text/suggest.ts';
import type { Config } from './config.ts';
import type { ConfigIssue } from './location.ts';

export function runnersConfigIssues(config: Config): ConfigIssue[] {
  const names = Object.keys(config.runners);
  const issues: ConfigIssue[] = names
    .filter((name) => !/^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(name))
    .map((name) => ({
      path: ['runners', name],
      message: `${JSON.stringify(name)} cannot name a runner. Use letters, digits, "-", "_" and ".".`,
    }));
  const uses = [
    { path: ['checks_runner'], name: config.checks_runner },
    { path: ['hardware', 'runner'], name: config.hardware?.runner },
    ...Object.entries(config.harnesses).map(([alias, { runner }]) => ({
      path: ['harnesses', alias, 'runner'],
      name: runner,
    })),
  ];
  for (const { path, name } of uses) {
    if (name === undefined || names.includes(name)) continue;
    const remedy = didYouMean(name, names).trim() || `Add it: runners: { ${name}: { kind: slurm } }`;
    issues.push({ path, message: `${path.join('.')} names "${name}", which is not a runner.\n${remedy}` });
  }
  if (config.hardware?.runner !== undefined && config.hardware.lock_file !== undefined) {
    const message =
      'hardware.lock_file holds a pid, which means nothing on another host.\nRemove it: Slurm allocates the hardware.';
    issues.push({ path: ['hardware', 'lock_file'], message });
  }
  return issues;
}
