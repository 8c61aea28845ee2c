import type { Config } from '../../config/config.ts';
import { namesSecret } from '../../config/agents/harnesses.ts';
import type { SlurmConfig } from '../../config/runners.ts';
import { tokenVariables } from '../../forge/registry.ts';
import { environmentFor } from '../../harness/environment.ts';
import { masked, secretsOf } from '../../harness/secrets.ts';
import { shellWord } from '../../model/command.ts';
import { packagePath } from '../../os/package-files.ts';

/** The tick's environment without its secrets, since Slurm's controller writes a job's environment to a file. */
export function environmentForSlurm(config: Config, runner: SlurmConfig): NodeJS.ProcessEnv {
  const [secrets, tokens] = [secretsOf(config), tokenVariables(config)];
  const isSecret = (name: string, value: string): boolean =>
    namesSecret(name) || tokens.includes(name) || masked(value, secrets) !== value;
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name, value = '']) => runner.pass_secrets.includes(name) || !isSecret(name, value),
    ),
  );
}

/** Names the secrets that the runner's harnesses would get on this machine and do not get there, if there are any. */
export function withheldNotice(config: Config, name: string, runner: SlurmConfig): string | undefined {
  const wanted = Object.values(config.harnesses).flatMap((harness) =>
    harness.runner !== name || harness.kind === 'external'
      ? []
      : [
          ...Object.keys(environmentFor(harness, {})),
          ...('auth_env_var' in harness ? [harness.auth_env_var ?? ''] : []),
        ],
  );
  const passed = environmentForSlurm(config, runner);
  const withheld = [...new Set(wanted)].filter((variable) => variable in process.env && !(variable in passed));
  if (withheld.length === 0) return undefined;
  return `Withheld from Slurm, which stores a job's environment: ${withheld.join(', ')}. Log in on the nodes, or see runners.${name}.pass_secrets`;
}

export function supervisorCommand(...args: string[]): string[] {
  return [process.execPath, packagePath('dist', 'supervisor.js'), ...args];
}

/** Script lines that end a job, naming the path, unless its node sees every one of them. */
export function requirePaths(paths: string[]): string[] {
  return [
    `for path in ${paths.map(shellWord).join(' ')}; do`,
    `  [ -e "$path" ] || { printf '%s does not exist on %s\\n' "$path" "$SLURMD_NODENAME"; exit 1; }`,
    'done',
  ];
}
