import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.ts';
import { HOUR } from '../../src/model/time.ts';
import { COMMAND, project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

test('doctor passes a sound set-up, foresees what will need the owner, and names each fault', async () => {
  const p = project({
    roadmap: '- [ ] T1: Add a job to .github/workflows/ci.yml\n- [ ] T2: Second (after: T9)\n',
    agents: { implementer: () => 'OK' },
  });
  const lines = async (...flags: string[]) => {
    const { code, stdout } = await p.run('doctor', '--json', ...flags);
    return {
      code,
      text: JSON.parse(stdout)
        .findings.map((one) => `${one.status} ${one.check}: ${one.message}`)
        .join('\n'),
    };
  };
  writeFiles(p.root, { 'ROADMAP.md': '- [ ] T3: Not pushed\n' });
  const sound = await lines();
  expect(sound.code).toBe(0);
  for (const part of [
    'ok remote',
    'ok harness drafter',
    'ok harness second',
    'ok independence',
    'warn roadmap: your edits to ROADMAP.md',
    'warn needs you: T1 names .github/workflows/ci.yml',
    'warn needs you: T2',
  ])
    expect(sound.text).toContain(part);
  expect(p.git('ls-remote', '--heads', 'origin')).not.toContain('doctor');

  writeFiles(p.root, { '.env': 'A=b' });
  p.configure({
    env_file: '.env',
    notify: { url_env: 'UNSET' },
    harnesses: { drafter: { kind: 'claude' }, second: { ...p.harness('second', 'qwen') } },
  });
  p.git('remote', 'set-url', 'origin', join(p.home, 'gone.git'));
  const faulty = await lines();
  expect(faulty.code).toBe(1);
  expect(faulty.text.match(/^fail [^:]*/gm)).toEqual([
    'fail remote',
    'fail env_file',
    'fail notifier 1',
    'fail harness drafter',
  ]);
});

test('status fits a screen at 500 tasks, and shows overdue ticks and a broken config, which is notified too', async () => {
  const roadmap = Array.from({ length: 500 }, (_, n) => `- [ ] T${n}: Task ${n}${n % 2 ? ' (after: X)' : ''}\n`).join(
    '',
  );
  const notify = { command: [process.execPath, '-e', 'fs.appendFileSync(process.env.HEARD, fs.readFileSync(0))'] };
  const p = project({ roadmap, config: { caps: { implementers: 0 }, notify, env_file: '~/env' } });
  const heard = join(p.home, 'heard');
  writeFileSync(join(p.home, 'env'), Buffer.from(`\uFEFFHEARD='${heard}'\r\n`, 'utf16le'));
  await p.run('tick', '--dry-run');
  expect([existsSync(heard), existsSync(p.state())]).toEqual([false, false]);
  await p.run('tick');
  writeFiles(p.root, { '.orchestrator/config.yaml': 'notify: [' });
  expect((await p.run('tick')).code).toBe(2);
  expect(
    readFileSync(heard, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).items.length),
  ).toEqual([250, 1]);

  p.configure({});
  const last = JSON.parse(readFileSync(p.state('last-tick.json'), 'utf8'));
  writeFileSync(p.state('last-tick.json'), JSON.stringify({ ...last, at: last.at - 5 * HOUR }));
  const { stdout } = await p.run('status');
  expect(stdout).toMatch(/Last tick 5h ago \(overdue\)[^]*The last tick was aborted: .*config\.yaml:1/);
  expect(stdout.split('\n').length).toBeLessThanOrEqual(24);
  expect(stdout).not.toContain('\u001B');
  const status = await p.json('status');
  expect(status).toMatchObject({ overdue: true, last_tick: { aborted: expect.stringContaining('YAML') } });
  expect(status.action_items[0].message).toContain('Ticks are overdue');
  expect((await p.run('standup')).stdout).toContain('Ticks are overdue');
});

test("a secret in a tick's error reaches neither standard error, which a scheduler logs, nor the standup", async () => {
  const secret = 'made-up-token';
  const p = project({ config: { guards: [[secret]] }, env: { SOME_TOKEN: secret } });
  const { code, stderr } = await p.run('tick');
  expect([code, stderr]).toEqual([1, expect.stringContaining('the guard *** failed')]);
  expect(readFileSync(p.state('last-tick.json'), 'utf8')).not.toContain(secret);
});

test('logs -f follows a job until its task needs the owner, and why leads to it', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n',
    agents: {
      implementer: async (agent) => {
        console.error('thinking \u001B[2J');
        await agent.gate();
        return 'RESULT: blocked which port?';
      },
    },
  });
  await p.run('tick');
  const follower = execa(process.execPath, [COMMAND, 'logs', 't1', '-f'], {
    cwd: p.root,
    env: p.env,
    extendEnv: false,
  });
  let seen = '';
  follower.stdout.on('data', (chunk) => (seen += chunk));
  await until(() => seen.includes('thinking'));
  p.open();
  const { stdout } = await follower;
  expect(stdout).toMatch(/implementing with drafter\n[^]* {4}thinking\n[^]*blocked: which port\?/);
  expect((await p.run('why', 'T2')).stdout).toMatch(
    /^T2 Second \[waiting\]\n {2}after T1\n {2}T1 First \[blocked\]\n.*which port\?\n.*answer T1/,
  );
  expect(await p.run('why', 'T11')).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean "T1"') });
});

test("skills install replaces its own files, and never the user's", async () => {
  const p = project();
  const install = () => p.run('skills', 'install', '--for', 'claude', 'omp');
  for (const _ of [1, 2]) expect((await install()).code).toBe(0);
  expect(readFileSync(join(p.home, '.claude/skills/plan-loop/SKILL.md'), 'utf8')).toContain(
    'orchestrator run --until-idle $ARGUMENTS',
  );
  writeFiles(p.home, { '.omp/agent/commands/plan-loop.md': 'mine' });
  expect((await install()).code).toBe(2);
  expect(readFileSync(join(p.home, '.omp/agent/commands/plan-loop.md'), 'utf8')).toBe('mine');
});

test('the help groups the commands, and starts with the five that a newcomer needs', async () => {
  const [first, ...others] = (await buildProgram([])).helpInformation().split('\n\n').slice(3);
  expect(first.match(/^\S.*|(?<=^ {2})\w+/gm)).toEqual(['Start here:', 'init', 'doctor', 'run', 'status', 'standup']);
  expect(others.find((group) => group.includes('\n  approve '))).toMatch(/^Decide about a task:/);
  expect(others.filter((group) => group.startsWith('Commands:'))).toEqual([]);
});

test('every command has examples in its help, and is on the page of commands with its flags', async () => {
  const page = readFileSync(join(import.meta.dirname, '../../docs/commands.md'), 'utf8');
  const all = (command: Command): Command[] => command.commands.flatMap((one) => [one, ...all(one)]);
  for (const command of all(await buildProgram([]))) {
    let help = '';
    command.configureOutput({ writeOut: (text) => void (help += text) }).outputHelp();
    expect.soft(page).toContain(command.name());
    expect.soft(help, command.name()).toContain('Examples:');
    // Those have a page of their own.
    if ([command.name(), command.parent.name()].includes('harness')) continue;
    for (const { long, hidden } of command.options)
      if (!hidden) expect.soft(page.includes(long), `${command.name()} ${long}`).toBe(true);
  }
});
