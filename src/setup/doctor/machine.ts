import { access, constants, stat, statfs } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { forgeKind } from '../../forge/registry.ts';
import { worktreesFolder } from '../../git/checkout.ts';
import { tryGit } from '../../git/git.ts';
import { messageOf } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { SECOND } from '../../model/time.ts';
import { packagePath } from '../../os/package-files.ts';
import { configuredPath } from '../../os/paths.ts';
import { runProgram } from '../../os/process/run-program.ts';
import { awakeCommands } from '../../os/stay-awake.ts';
import { deliver } from '../../report/notices/deliver.ts';
import { readHealth } from '../../report/health.ts';
import { fail, ok, type DoctorContext, warn } from './check.ts';

const GB = 1e9;

export async function checkDisk({ root }: DoctorContext): Promise<Finding[]> {
  const worktrees = worktreesFolder(root);
  const folder = existsSync(worktrees) ? worktrees : dirname(worktrees);
  const writable = await access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );
  if (!writable)
    return [fail('disk', `worktrees go in ${worktrees}, which cannot be written. Create it for this user`)];
  const disks = await Promise.all([root, folder].map((path) => statfs(path)));
  const free = Math.min(...disks.map(({ bavail, bsize }) => bavail * bsize)) / GB;
  if (free >= 2) return [ok('disk', `${Math.floor(free)} GB free`)];
  return [
    (free < 0.1 ? fail : warn)(
      'disk',
      `only ${free.toFixed(1)} GB is free, and each open change has a worktree. Free some`,
    ),
  ];
}

/** Whether a running job keeps the machine awake, and when it sleeps all the same. */
export async function checkSleep({ root }: DoctorContext): Promise<Finding[]> {
  const awake =
    'a running job keeps the machine awake. It still sleeps when its lid is closed, and while no job runs, as in a wait for a limit to reset';
  if (process.platform === 'win32')
    return [ok('sleep', `${awake}. On battery, Modern Standby overrules that after five minutes`)];
  if (process.platform === 'darwin') return [ok('sleep', awake)];

  // With no input, `cat` ends at once, so each command only shows whether it is allowed.
  const allowed = async (command: string[] | undefined): Promise<boolean> =>
    command !== undefined &&
    (await runProgram(command, { cwd: root, env: process.env, signal: AbortSignal.timeout(10 * SECOND) })).exitCode ===
      0;
  const [whole, idleOnly] = awakeCommands(process.pid);
  if (await allowed(whole)) return [ok('sleep', awake)];
  const remedy = 'If this machine suspends by itself, turn that off in its power settings';
  return (await allowed(idleOnly))
    ? [warn('sleep', `systemd lets a job hold off its own idle action, but not a desktop's suspend. ${remedy}`)]
    : [ok('sleep', `there is no systemd here that could keep the machine awake. ${remedy}`)];
}

export async function checkLaunchd({ root, config: { env_file, standup_dir } }: DoctorContext): Promise<Finding[]> {
  const configured = [env_file, standup_dir].flatMap((path) => (path === undefined ? [] : configuredPath(root, path)));
  return process.platform === 'darwin' ? hiddenFromLaunchd(homedir(), [root, packagePath('dist'), ...configured]) : [];
}

/** macOS lets a terminal into these folders, but not what a scheduler starts. Its disks ignore letter case. */
export function hiddenFromLaunchd(home: string, paths: string[]): Finding[] {
  return ['Documents', 'Desktop', 'Downloads'].flatMap((folder) => {
    const path = paths.find((one) => `${one}/`.toLowerCase().startsWith(`${home}/${folder}/`.toLowerCase()));
    const remedy = `Move it elsewhere, such as ~/code, or give /bin/sh and Node Full Disk Access. To see: orchestrator doctor --schedule`;
    return path === undefined
      ? []
      : warn('launchd', `a scheduled tick may not read ~/${folder}, which has ${path}. ${remedy}`);
  });
}

export async function checkEnvFile({ root, config }: DoctorContext): Promise<Finding[]> {
  if (config.env_file === undefined) return [];
  const path = configuredPath(root, config.env_file);
  // 1 means inside the repository and not ignored. A path outside it gives 128.
  if ((await tryGit(root, ['check-ignore', '--quiet', path], { env: { GIT_LITERAL_PATHSPECS: '0' } })).code === 1)
    return [fail('env_file', `${path} could be committed. Move it out of the repository, or add it to .gitignore`)];
  const shared = process.platform !== 'win32' && ((await stat(path)).mode & 0o077) !== 0;
  return [shared ? warn('env_file', `other users can read ${path}. Restrict it with chmod 600`) : ok('env_file', path)];
}

/** `gh` looks at these variables in the other order, so the owner may take the orchestrator for another account. */
export function checkToken({ config, checkout }: DoctorContext): Finding[] {
  const { token_env, token_command } = config.forge;
  const [ours, ghs] = ['GITHUB_TOKEN', 'GH_TOKEN'].map((name) => process.env[name]?.trim());
  if (forgeKind(config, checkout.remote) !== 'github' || token_env || token_command || !ours || !ghs || ours === ghs)
    return [];
  const remedy = 'Unset one, or name the one to use as forge.token_env';
  return [warn('token', `GITHUB_TOKEN is used, while gh uses GH_TOKEN, which may be another account's. ${remedy}`)];
}

export async function checkNotifiers({ root, config, calls }: DoctorContext): Promise<Finding[]> {
  if (config.notify.length === 0)
    return calls.notifiers ? [fail('notify', 'the config has no notifier. Add one under notify')] : [];
  const items = [{ message: 'This is a test. Nothing needs you', command: 'orchestrator status' }];
  return Promise.all(
    config.notify.map(async (notifier, index) => {
      const name = `notifier ${index + 1}`;
      if (notifier.url_env !== undefined && !process.env[notifier.url_env])
        return fail(name, 'the variable that its url_env names is not set. Set it, or add it to the env_file');
      if (!calls.notifiers) return ok(name, 'configured. To send it a test: orchestrator doctor --notify');
      return deliver(root, notifier, { event: 'action_item', items }).then(
        () => ok(name, 'took a test message'),
        (error: unknown) => fail(name, messageOf(error)),
      );
    }),
  );
}

export async function checkTicks({ root, view }: DoctorContext): Promise<Finding[]> {
  return view ? (await readHealth(root, view)).items.map(({ message }) => warn('ticks', message)) : [];
}
