import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { needing } from '../../support/component.ts';

export const TOP = resolve(import.meta.dirname, '../../..');
export const NODE = join(TOP, 'node_modules/.cache/windows-node/node.exe');
const GIT = join(TOP, 'node_modules/.cache/windows-git/mingw64/bin');
const STAND_INS = join(TOP, 'node_modules/.cache/windows-stand-ins');
const present =
  process.platform === 'linux' && ['/usr/bin/wine', NODE, GIT, STAND_INS].every((path) => fs.existsSync(path));
export const test = needing("Wine with Windows' Node and git", present);

/** Gives the tests of a file a Windows of their own, and runs `prepare` once that is up. */
export function useWindows(prepare: (home: string) => unknown) {
  let home: string;
  const env = () => ({
    HOME: home,
    PATH: '/usr/bin:/bin',
    LANG: 'C.UTF-8',
    WINEPREFIX: join(home, 'prefix'),
    WINEDEBUG: '-all',
    // Nobody looks at a console here, and starting one for each program would double the cost.
    WINEDLLOVERRIDES: 'mscoree,mshtml,conhost.exe=;powershell.exe=n',
    WINEPATH: pathWith(),
  });

  /** Windows' Node cannot use a Unix pipe, so its output goes to a file. */
  async function wine(args: string[], more: Record<string, string> = {}) {
    const path = join(fs.mkdtempSync(join(home, 'run-')), 'output');
    const file = fs.openSync(path, 'a+');
    const child = spawn('/usr/bin/wine', args, { cwd: home, env: { ...env(), ...more }, stdio: [file, file, file] });
    const [code] = await once(child, 'exit');
    fs.closeSync(file);
    return { code, output: fs.readFileSync(path, 'utf8') };
  }

  beforeAll(async () => {
    if (!present) return;
    home = fs.mkdtempSync(join(tmpdir(), 'orchestrator-wine-'));
    fs.mkdirSync(env().WINEPREFIX);
    // Or Windows would boot again after each pause. It outlasts a test run that is killed by ten minutes.
    spawnSync('wineserver', ['-p600'], { env: env(), stdio: 'ignore' });
    await wine(['winecfg', '-v', 'win10']);
    const powershell = 'drive_c/windows/system32/WindowsPowerShell/v1.0/powershell.exe';
    fs.copyFileSync(join(STAND_INS, 'powershell.exe'), join(env().WINEPREFIX, powershell));
    await prepare(home);
  });

  afterAll(() => {
    if (!present) return;
    // This ends the processes of this prefix alone.
    spawnSync('wineserver', ['-k'], { env: env() });
    spawnSync('wineserver', ['-w'], { env: env() });
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  });
  return wine;
}

/** For `WINEPATH`, which Wine adds to Windows' PATH. */
export function pathWith(...folders: string[]) {
  return [...folders, GIT, STAND_INS].map(windows).join(';');
}

export function windows(path: string) {
  return `Z:${path.replaceAll('/', '\\')}`;
}
