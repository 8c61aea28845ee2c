import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { HOUR, MINUTE, SECOND } from '../../model/time.ts';
import { writeAtomic } from '../../os/files.ts';
import { render } from '../../report/render.ts';
import { type Driver, type Entry, shellLine } from './entry.ts';
import { askTool, runTool } from './tool.ts';

export const systemd: Driver = {
  render: units,
  async install(entry) {
    // First, so that nothing is left behind where there is no user manager to reach.
    await systemctl('daemon-reload');
    await mkdir(unitPath(''), { recursive: true });
    for (const [file, text] of Object.entries(await units(entry))) await writeAtomic(unitPath(file), text);
    await systemctl('daemon-reload');
    await systemctl('enable', `${entry.name}.timer`);
    await systemctl('restart', `${entry.name}.timer`);
    if (existsSync(`/var/lib/systemd/linger/${userInfo().username}`)) return undefined;
    return 'It only runs while you are logged in. To change that: loginctl enable-linger';
  },
  async remove(name) {
    if (!existsSync(unitPath(`${name}.timer`))) return false;
    await systemctl('disable', '--now', `${name}.timer`);
    for (const kind of ['timer', 'service']) await rm(unitPath(`${name}.${kind}`), { force: true });
    await systemctl('daemon-reload');
    return true;
  },
  installed: async (name) => (await askTool('systemctl', ['--user', 'is-active', `${name}.timer`])).ok,
  start: (name) => systemctl('start', '--no-block', `${name}.service`),
};

async function units(entry: Entry): Promise<Record<string, string>> {
  const { name, interval } = entry;
  const hours = interval / HOUR;
  const calendar = hours < 1 ? `*:0/${interval / MINUTE}` : hours < 24 ? `0/${hours}:00` : 'daily';
  const line = shellLine(entry)
    .replace(/[\\"]/g, String.raw`\$&`)
    .replace(/[%$]/g, '$&$&');
  return {
    [`${name}.service`]: await render('systemd.service', { name, line, limit: Math.ceil(entry.limit / SECOND) }),
    [`${name}.timer`]: await render('systemd.timer', { name, calendar }),
  };
}

function unitPath(file: string): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd', 'user', file);
}

function systemctl(...args: string[]): Promise<void> {
  return runTool('systemctl', ['--user', ...args]);
}
