import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE } from '../../src/model/time.ts';
import { probeName, tickEntry } from '../../src/setup/schedule/entry.ts';
import { DRIVERS } from '../../src/setup/schedule/index.ts';
import { asUtf16 } from '../../src/setup/schedule/windows.ts';
import { awkwardly } from '../support/awkward.ts';
import { project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { world } from '../support/world.ts';

const posix = test.skipIf(process.platform === 'win32');
const entry = (config = {}) => tickEntry('/a & b', world([], config).config);

/** A stand-in for a scheduler's program, on the project's own PATH. */
function standIn(home: string, name: string, script: string) {
  writeFiles(home, { [`bin/${name}`]: `#!/bin/sh\necho "${name} $*" >> "$HOME/calls"\n${script}\n` });
  chmodSync(join(home, 'bin', name), 0o755);
}

posix(
  'the cron line works from / with no environment, and logs a broken config, a missing node and a missing launcher',
  async () => {
    const p = project({ config: { caps: { implementers: 0 } }, env: { GITHUB_TOKEN: 'made-up-token' } });
    const { run, root, state } = awkwardly(p);
    const { stdout } = await run('schedule', 'print', '--driver', 'cron');
    expect(stdout).toMatch(/^\*\/10 \* \* \* \* .* tick --wake /);
    expect(stdout).not.toMatch(/(?<!\\)%|made-up-token/);
    const line = stdout.replace(/^(\S+ ){5}/, '');
    const fire = async (command = line) => {
      await execa('/usr/bin/env', ['-i', '/bin/sh', '-c', command], { cwd: '/', reject: false });
      return readFileSync(state('schedule.log'), 'utf8');
    };
    expect(await fire()).toMatch(/^== .* start\n0 of 1 tasks done.*\n== .* exit 0\n$/);
    expect(p.gitIn(root, 'status', '--porcelain')).toBe('');

    writeFileSync(state('schedule.log'), 'x'.repeat(2 ** 20 + 1));
    writeFiles(root, { '.orchestrator/config.yaml': 'roadmap: [' });
    expect(await fire(line.replace(` ${process.execPath} `, ' /gone/node '))).toMatch(
      /^== .* start\nnode is no longer at \/gone\/node.*\n.*config\.yaml:1: [^]* exit 2\n$/,
    );
    expect(existsSync(state('schedule.log.1'))).toBe(true);
    expect((await run('standup')).stdout).toMatch(/The last tick was aborted: .*config\.yaml:1/);
    expect(await fire(line.replace('launch.sh', 'gone.sh'))).toContain('gone.sh');
  },
);

posix("the user's crontab keeps every byte, and is never replaced when it cannot be read", async () => {
  const p = project();
  const table = join(p.home, 'table');
  const own = Buffer.from('# caf\u00E9\n\nMAILTO=""\n@daily true\n', 'latin1');
  writeFileSync(table, own);
  standIn(p.home, 'crontab', 'if [ "$1" = -l ]; then cat "$HOME/table"; else cat > "$HOME/table"; fi');
  for (const _ of [1, 2]) await p.run('schedule', 'install', '--driver', 'cron');
  expect(readFileSync(table, 'latin1').slice(own.length)).toMatch(/^.*--wake.*\n$/);

  standIn(p.home, 'systemctl', '');
  await p.run('schedule', 'install', '--driver', 'systemd');
  expect(readFileSync(table)).toEqual(own);
  expect(readFileSync(join(p.home, 'calls'), 'utf8')).toMatch(/--user enable roadmap-orchestrator-repo-\w+\.timer/);
  await p.run('schedule', 'remove');
  expect(readdirSync(join(p.home, '.config/systemd/user'))).toEqual([]);
  appendFileSync(table, `* * * * * left by a killed doctor # ${probeName(p.root)}\n`);
  await p.run('schedule', 'remove', '--driver', 'cron');
  expect(readFileSync(table)).toEqual(own);

  standIn(
    p.home,
    'crontab',
    'if [ "$1" = -l ]; then echo "Permission denied" >&2; exit 1; else cat > "$HOME/table"; fi',
  );
  expect(await p.run('schedule', 'install', '--driver', 'cron')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Permission denied'),
  });
  expect(readFileSync(table)).toEqual(own);
});

posix("the entry's PATH outlasts the link that fnm makes for one shell", () => {
  const [installed, link] = [tempDir(), join(tempDir(), 'fnm_multishells')];
  symlinkSync(installed, link);
  vi.stubEnv('PATH', link);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(entry().env.PATH.split(':')[0]).toBe(realpathSync(installed));
});

test.each([
  ['20s', '*/1 * * * *', '*:0/1'],
  ['150m', '0 */2 * * *', '0/2:00'],
  ['3d', '0 0 * * *', 'daily'],
])('an interval of %s is one that cron and systemd can keep', async (interval, times, calendar) => {
  expect((await DRIVERS.cron.render(entry({ interval }))).crontab.startsWith(`${times} cd `)).toBe(true);
  expect(Object.values(await DRIVERS.systemd.render(entry({ interval })))[1]).toContain(`OnCalendar=${calendar}\n`);
});

test("Windows' entry is UTF-16, opens no window, runs on battery and catches up; launchd's spares jobs", async () => {
  const [xml] = Object.values(await DRIVERS.windows.render({ ...entry(), limit: 15 * MINUTE }));
  expect(asUtf16(xml).subarray(0, 4)).toEqual(Buffer.from([0xff, 0xfe, 0x3c, 0]));
  for (const part of [
    'encoding="UTF-16"',
    'wscript.exe<',
    '"/a &amp; b"',
    '"tick" "--wake"<',
    '<Interval>PT10M<',
    'Limit>PT15M<',
    'IfOnBatteries>false<',
    'GoingOnBatteries>false<',
    'WhenAvailable>true<',
  ])
    expect(xml).toContain(part);
  const long = await DRIVERS.windows.render({ ...entry(), env: { PATH: 'C:\\a long folder;'.repeat(600) } });
  expect(Object.values(long)[0]).toMatch(/^(?![^]*a long folder)[^]*"@[^"]*\.path" /);
  await expect(async () => DRIVERS.windows.render({ ...entry(), root: 'C:\\%PATH%' })).rejects.toThrow(
    'Rename that folder',
  );
  expect(Object.values(await DRIVERS.launchd.render(entry()))[0]).toMatch(/AbandonProcessGroup<\/key>\s*<true\/>/);
  expect(Object.values(await DRIVERS.launchd.render(entry()))[0]).toMatch(/ProcessType<\/key>\s*<string>Interactive/);
});
