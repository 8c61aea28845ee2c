import type { Finding } from '../../model/finding.ts';
import { SECOND } from '../../model/time.ts';
import { runProgram } from '../../os/process/run-program.ts';
import { awakeCommands } from '../../os/stay-awake.ts';
import { type DoctorContext, ok, warn } from './check.ts';

const ANYWAY = 'It still sleeps when its lid is closed, and while no job runs, as in a wait for a limit to reset';

/** Whether a running job keeps the machine awake, and when it sleeps all the same. */
export async function checkSleep(
  { root }: Pick<DoctorContext, 'root'>,
  platform = process.platform,
): Promise<Finding[]> {
  const awake = `a running job keeps the machine awake. ${ANYWAY}`;
  if (platform === 'win32')
    return [ok('sleep', `${awake}. On battery, Modern Standby overrules that after five minutes`)];
  if (platform === 'darwin') return [ok('sleep', awake)];

  // With no input, `cat` ends at once, so each command only shows whether it is allowed.
  const allowed = async (command: string[] | undefined): Promise<boolean> =>
    command !== undefined &&
    (await runProgram(command, { cwd: root, env: process.env, signal: AbortSignal.timeout(10 * SECOND) })).exitCode ===
      0;
  const [whole, idleOnly] = awakeCommands(process.pid, platform);
  if (await allowed(whole)) return [ok('sleep', awake)];
  const remedy = 'If this machine suspends by itself, turn that off in its power settings';
  return (await allowed(idleOnly))
    ? [warn('sleep', `systemd lets a job hold off its own idle action, but not a desktop's suspend. ${remedy}`)]
    : [ok('sleep', `there is no systemd here that could keep the machine awake. ${remedy}`)];
}
