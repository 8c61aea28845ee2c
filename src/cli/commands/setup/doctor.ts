import { type Command, Option } from 'commander';
import { findCheckout } from '../../../git/checkout.ts';
import { messageOf } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import { oneLine, plural } from '../../../model/text/text.ts';
import { readScheduleRecord } from '../../../report/schedule-record.ts';
import { fail, type DoctorContext, warn } from '../../../setup/doctor/check.ts';
import { chooseDriver, type DriverName, DRIVERS } from '../../../setup/schedule/index.ts';
import { answerProbe, outliveProbe, probeSchedule } from '../../../setup/schedule/probe.ts';
import { loadHarnessConfig } from '../../../app/harnesses.ts';
import { examine } from '../../../app/examine.ts';
import { paint, print, printJson, withExamples, wrap } from '../../output.ts';

interface Options {
  schedule?: boolean;
  driver?: DriverName;
  agents: boolean;
  checks: boolean;
  notify?: boolean;
  json?: boolean;
  probe?: string;
  outlive?: string;
}

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;

export function register(program: Command): void {
  withExamples(program.command('doctor'), 'doctor', 'doctor --schedule', 'doctor --no-agents --notify')
    .description('test the set-up, and list the tasks that will need you')
    .option('--schedule', "also test in the scheduler's own environment, and see that a job outlives a tick")
    .addOption(
      new Option('--driver <D>', 'the scheduler to test').choices(Object.keys(DRIVERS)).implies({ schedule: true }),
    )
    .option('--no-agents', 'do not try each harness, which costs a few tokens')
    .option('--no-checks', 'do not run setup and the checks in a clean room')
    .option('--notify', 'send each notifier a test message')
    .option('--json', 'print JSON')
    .addOption(new Option('--probe <FOLDER>').hideHelp())
    .addOption(new Option('--outlive <FOLDER>').hideHelp())
    .action(async (options: Options) => {
      if (options.outlive !== undefined) return outliveProbe(options.outlive);
      if (options.probe === undefined) return doctor(options);
      await answerProbe(options.probe, async () => {
        const findings: Finding[] = [];
        try {
          for await (const finding of examine(await admit(options))) findings.push(finding);
        } catch (error) {
          findings.push(fail('config', messageOf(error)));
        }
        return findings;
      });
    });
}

async function doctor(options: Options): Promise<void> {
  const context = await admit(options);
  const { root, signal } = context;
  const findings: Finding[] = [];
  const report = (finding: Finding): void => {
    const { check, status, message } = finding;
    findings.push(finding);
    if (!options.json)
      print(
        `${paint(COLOURS[status], status.padEnd(4))}  ${oneLine(check).padEnd(16)} ${wrap(oneLine(message, 1000), 23)}`,
      );
  };
  const failed = (): number => findings.filter(({ status }) => status === 'fail').length;
  const announce = (text: string): void => print(paint('dim', wrap(oneLine(text, 400), 0)));
  for await (const finding of examine({ ...context, ...(!options.json && { announce }) })) report(finding);
  if (options.schedule && failed() > 0) report(warn('schedule', 'not tested until the rest passes'));
  else if (options.schedule && !signal.aborted) {
    const driver = await chooseDriver(root, options.driver);
    if (!options.json) print(paint('dim', `Waiting for ${driver} to run the same checks. That can take a minute.`));
    // A scheduled run has minutes, and a build may take an hour.
    const flags = ['--no-checks', ...(options.agents ? [] : ['--no-agents'])];
    const probed = probeSchedule({ ...context, driver, flags });
    for (const finding of await probed.catch((error: unknown) => [fail(driver, messageOf(error))])) report(finding);
  }

  const ok = failed() === 0 && !signal.aborted;
  process.exitCode = ok ? 0 : 1;
  if (options.json) return printJson({ ok, findings });
  if (signal.aborted) return print('\nInterrupted.');
  if (!ok) return print(`\n${plural(failed(), 'check')} failed. Mend what is named above, and run this again.`);
  print(`\nBefore you leave it alone, ${paint('cyan', 'orchestrator check-plan')} asks what only you can settle.`);
  const next = `${paint('cyan', 'orchestrator run')} to watch it work, or ${paint('cyan', 'orchestrator schedule install')}`;
  print((await readScheduleRecord(root)) ? '\nReady.' : `\nReady. Next: ${next}`);
}

async function admit({ agents, checks, notify = false }: Options): Promise<DoctorContext> {
  const checkout = await findCheckout('.');
  const { root } = checkout;
  const config = await loadHarnessConfig(root);
  // An interrupted doctor still ends its agents and removes its schedule entry.
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => interrupt.abort());
  return { root, checkout, config, calls: { agents, checks, notifiers: notify }, signal: interrupt.signal };
}
