import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { homedir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../model/time.ts';
import { writeAtomic } from '../../os/files.ts';
import { render } from '../../report/render.ts';
import { type Driver, type Entry, shellLine } from './entry.ts';
import { askTool, runTool } from './tool.ts';

export const launchd: Driver = {
  render: async (entry) => ({ [`${entry.name}.plist`]: await plist(entry) }),
  async install(entry) {
    const path = plistPath(entry.name);
    await unload(entry.name);
    await mkdir(dirname(path), { recursive: true });
    await writeAtomic(path, await plist(entry));
    await runTool('launchctl', ['bootstrap', domain(), path]);
    return 'It only runs while you are logged in.';
  },
  async remove(name) {
    const present = existsSync(plistPath(name));
    await unload(name);
    await rm(plistPath(name), { force: true });
    return present;
  },
  installed: isLoaded,
  start: (name) => runTool('launchctl', ['kickstart', `${domain()}/${name}`]),
};

function plist(entry: Entry): Promise<string> {
  return render('launchd.plist', { name: entry.name, line: shellLine(entry), seconds: entry.interval / SECOND });
}

/** bootout returns before the job has gone, and bootstrap fails until it has. */
async function unload(name: string): Promise<void> {
  await askTool('launchctl', ['bootout', `${domain()}/${name}`]);
  for (let tries = 0; tries < 50 && (await isLoaded(name)); tries++) await sleep(200);
}

async function isLoaded(name: string): Promise<boolean> {
  return (await askTool('launchctl', ['print', `${domain()}/${name}`])).ok;
}

function plistPath(name: string): string {
  return join(homedir(), 'Library', 'LaunchAgents', `${name}.plist`);
}

function domain(): string {
  return `gui/${userInfo().uid}`;
}
