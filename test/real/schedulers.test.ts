import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { awkwardly } from '../support/awkward.ts';
import { needing } from '../support/component.ts';
import { COMMAND, project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until, untilItWorks } from '../support/wait.ts';

const works = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;
const withCron = needing(
  'cron, with the right to make a mount namespace',
  existsSync('/usr/sbin/cron') && works('unshare', '-mn', 'true'),
);

/** Debian's cron, with empty tables of its own and no network. The project's `crontab` edits only those tables. */
async function privateCron(home: string) {
  const script = `for folder in /var/spool/cron/crontabs /etc/cron.d /run; do mount -t tmpfs none $folder; done
    mount --bind /dev/null /etc/crontab; echo ready; exec /usr/sbin/cron -f`;
  const daemon = spawn('unshare', ['-mn', 'sh', '-ec', script], {
    env: { PATH: '/usr/bin:/bin' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void daemon.kill());
  await once(daemon.stdout, 'data');
  const crontab = join(home, 'bin', 'crontab');
  writeFiles(home, { 'bin/crontab': `#!/bin/sh\nexec /usr/bin/nsenter -t ${daemon.pid} -m /usr/bin/crontab "$@"\n` });
  chmodSync(crontab, 0o755);
  return async (args: string[], input = '') => (await execa(crontab, args, { input })).stdout;
}

withCron('cron fires an installed entry, which merges the roadmap, and passes the self-test', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n',
    config: { interval: '1m', env_file: '~/secrets.env', guards: ['test "$RIG_TOKEN" = from-the-env-file'] },
  });
  writeFiles(p.home, { 'secrets.env': 'RIG_TOKEN=from-the-env-file\n' });
  const { run, state } = awkwardly(p);
  const crontab = await privateCron(p.home);
  const own = '# mine\n0 0 1 1 * true';
  await crontab(['-'], `${own}\n`);

  for (const _ of [1, 2]) expect(await run('schedule', 'install', '--driver', 'cron')).toMatchObject({ code: 0 });
  const table = await crontab(['-l']);
  expect(table.split('\n')).toEqual([...own.split('\n'), expect.stringContaining('tick --wake')]);
  expect(table).not.toContain('from-the-env-file');

  const doctor = await run('doctor', '--schedule', '--no-agents');
  expect(doctor.stdout).toMatch(/ok +cron +every check passes[^]*ok +cron +a job outlives/);
  expect(doctor.code).toBe(0);
  expect(await crontab(['-l'])).toBe(table);

  await until(() => p.merged().length === 2, 'both merges', 180_000);
  expect(readFileSync(state('schedule.log'), 'utf8')).toMatch(/^== .* start\n[^]*T1 +implementing[^]* exit 0\n/);
  expect(JSON.parse((await run('schedule', 'status', '--json')).stdout)).toMatchObject({
    driver: 'cron',
    installed: true,
  });

  await run('schedule', 'remove');
  expect(await crontab(['-l'])).toBe(own);
  await run('stop');
});

withCron('cron takes the entry when PATH is longer than a line of its table may be', async () => {
  const p = project();
  const folders = Array.from({ length: 30 }, (_, index) => `tools/${'x'.repeat(40)}${index}`);
  writeFiles(p.home, Object.fromEntries(folders.map((folder) => [`${folder}/keep`, ''])));
  p.env.PATH += folders.map((folder) => delimiter + join(p.home, folder)).join('');
  const crontab = await privateCron(p.home);
  await p.run('pause');
  expect(await p.run('schedule', 'install', '--driver', 'cron')).toMatchObject({ code: 0 });
  const command = (await crontab(['-l'])).replace(/^(\S+ ){5}/, '');
  await crontab(['-r']);
  // Cron may have fired it just now, and that tick would have the lock.
  await untilItWorks(async () => {
    await execa('/bin/sh', ['-c', command], { cwd: '/', extendEnv: false, env: {} });
    expect(readFileSync(p.state('schedule.log'), 'utf8')).toMatch(/0 of 1 tasks done.*\n== .* exit 0/);
  });
});

needing('systemd-analyze', works('systemd-analyze', '--version'))(
  'systemd-analyze verify is silent on the units, and reads the command back whole',
  async () => {
    const p = project();
    const { run, state } = awkwardly(p);
    const out = join(p.home, 'units');
    await run('pause');
    await run('schedule', 'print', '--driver', 'systemd', '--out', out);
    const units = readdirSync(out).map((name) => join(out, name));
    expect(units).toHaveLength(2);
    const options = {
      env: { HOME: p.home, XDG_RUNTIME_DIR: p.home, PATH: '/usr/bin:/bin' },
      extendEnv: false,
      all: true,
    };
    expect((await execa('systemd-analyze', ['--user', 'verify', ...units], options)).all).toBe('');

    // Its debug output has the command as it was parsed, quoted for a shell. Only $$ is left, for when it is run.
    const debug = { ...options, env: { ...options.env, SYSTEMD_LOG_LEVEL: 'debug' } };
    const { stdout } = await execa('systemd-analyze', ['--user', 'verify', units[0]], debug);
    expect(stdout).toContain('KillMode: process');
    const command = /Command Line: (.*)/.exec(stdout)[1].replaceAll(String.raw`\$\$`, () => String.raw`\$`);
    await execa('/bin/sh', ['-c', command], { cwd: '/', env: {}, extendEnv: false });
    expect(readFileSync(state('schedule.log'), 'utf8')).toMatch(/0 of 1 tasks done.*\n== .* exit 0/);
  },
);

needing('xmllint', works('xmllint', '--version'))(
  "launchd's and Windows' entries are XML, and launchd's command runs",
  async () => {
    const p = project();
    const { run, root, state } = awkwardly(p);
    await run('pause');
    const read = async (driver: string, path: string) => {
      const out = join(p.home, driver);
      await run('schedule', 'print', '--driver', driver, '--out', out);
      return (await execa('xmllint', ['--nonet', '--xpath', `string(${path})`, join(out, readdirSync(out)[0])])).stdout;
    };
    expect(await read('windows', '//*[local-name()="Arguments"]')).toContain(root);
    await execa('/bin/sh', ['-c', await read('launchd', '//array/string[3]')], { cwd: '/', env: {}, extendEnv: false });
    expect(readFileSync(state('schedule.log'), 'utf8')).toMatch(/0 of 1 tasks done.*\n== .* exit 0/);
  },
);

const shells = ['bash', 'zsh', 'fish'];
needing(
  shells.join(', '),
  shells.every((shell) => works(shell, '--version')),
)('completion works in bash, zsh and fish', async () => {
  const p = project();
  writeFiles(p.home, { 'bin/orchestrator': `#!/bin/sh\nexec node "${COMMAND}" "$@"\n` });
  chmodSync(join(p.home, 'bin/orchestrator'), 0o755);
  const inShell = async (shell: string, script: string) =>
    (await execa(`/usr/bin/${shell}`, ['-c', script], { cwd: p.root, env: p.env, extendEnv: false })).stdout;
  expect(
    await inShell(
      'bash',
      'eval "$(orchestrator completion bash)"; COMP_WORDS=(orchestrator why T); COMP_CWORD=2; _orchestrator orchestrator T; echo $COMPREPLY',
    ),
  ).toBe('T1');
  // zsh only completes on a terminal, so its two built-ins are stood in for.
  expect(
    await inShell(
      'zsh',
      'compdef() :; compadd() echo $found; eval "$(orchestrator completion zsh)"; words=(orchestrator why T); CURRENT=3; _orchestrator',
    ),
  ).toBe('T1 --json --help');
  expect(
    await inShell(
      'fish',
      'orchestrator completion fish | source; complete -C "orchestrator schedule install --driver sy"',
    ),
  ).toBe('systemd');
});
