import { relative } from 'node:path';
import type { Config } from '../config/config.ts';
import { checksKey } from '../engine/gates/evidence.ts';
import type { GitFacts } from '../model/branches.ts';
import { showCommand } from '../model/command.ts';
import type { Finding } from '../model/finding.ts';
import type { CheckResult } from '../model/job.ts';
import { short } from '../model/text/text.ts';
import { formatDuration } from '../model/time.ts';
import { usefulLines } from '../model/text/useful-lines.ts';
import { type DoctorContext, fail, ok, warn } from '../setup/doctor/check.ts';
import { type Checked, checkCommit } from '../worker/checkout/check-commit.ts';
import { describeNeeds, type Needed, sandboxNeeds } from '../worker/checkout/sandbox-needs.ts';
import { passesWithoutSource } from '../worker/checkout/without-source.ts';
import { linkSiblings } from '../worker/checkout/siblings.ts';
import { inForeground, spareSlot } from './foreground-job.ts';

/** A run of `setup` and the checks on the base's tip, outside any job. It is evidence for nothing. */
export interface Rehearsal {
  root: string;
  config: Config;
  git: Pick<GitFacts, 'base' | 'tip' | 'worktrees'>;
  slot: number;
  baseHasPassed: boolean;
  /** After a pass, tries again with the source files taken away. */
  alsoWithoutSource?: boolean;
  signal: AbortSignal;
  announce?: (text: string) => void;
}

export interface Rehearsed extends Pick<Checked, 'inSetup'> {
  failed?: CheckResult;
  /** Set when the sandbox caused the failure. */
  needed?: Needed;
  /** The checks pass with the source files taken away too. */
  blind?: boolean;
  ms: number;
  log: string;
}

/** For `doctor`. */
export async function tryChecks(doctor: DoctorContext): Promise<Finding[]> {
  const { config, view, calls } = doctor;
  const named = commandsOf(config);
  if (!view || named === '') return [];
  if (!calls.checks) return [ok('checks', `not run: ${named}`)];
  if (config.checks_runner !== undefined)
    return [warn('checks', `not run, since they belong on the runner ${config.checks_runner}: ${named}`)];

  const { git, ledger } = view.world;
  const baseHasPassed =
    ledger.base.checks === checksKey(config) && (ledger.base.last_green ?? ledger.base.green[0]) !== undefined;
  const rehearsal = { ...doctor, git, slot: spareSlot(ledger), baseHasPassed, alsoWithoutSource: true };
  const { failed, inSetup, needed, blind, ms, log } = await rehearse(rehearsal);
  const where = `in a clean checkout of ${git.base} at ${short(git.tip)}`;
  if (blind) {
    const causes =
      'They run no test, or they test another copy of the code, such as one that is installed on this machine';
    return [
      fail(
        'checks',
        `${named} passes with the source files taken away, so it would pass any change. ${causes}. Its output is in ${log}`,
      ),
    ];
  }
  if (!failed) return [ok('checks', `passed ${where}, in ${formatDuration(Math.max(1000, ms))}: ${named}`)];
  if (needed) return [fail(inSetup ? 'setup' : 'checks', describeNeeds(failed, needed))];
  const why = usefulLines(failed.output ?? '') || 'it printed nothing';
  const remedy = `Only what is on ${git.base} is there. Mend the command, or push what it lacks. All its output is in ${log}`;
  return [fail(inSetup ? 'setup' : 'checks', `${failed.command} failed ${where}: ${why}. ${remedy}`)];
}

export async function rehearse(rehearsal: Rehearsal): Promise<Rehearsed> {
  const { root, config, git, slot, baseHasPassed, alsoWithoutSource, signal, announce } = rehearsal;
  const { base, tip, worktrees } = git;
  const job = { work: { kind: 'check-base', sha: tip, key: checksKey(config) }, slot, base: tip } as const;
  return inForeground(
    { name: 'doctor', root, job, signal, config, base, worktrees, baseHasPassed },
    async (context) => {
      const log = relative(process.cwd(), context.folder.log);
      announce?.(`Running ${commandsOf(config)} on ${base}. Its output is in ${log}, and --no-checks skips it.`);
      const began = performance.now();
      await linkSiblings(context);
      const { pass, checks, inSetup } = await checkCommit(context, { sha: tip });
      const ms = performance.now() - began;
      const blind = alsoWithoutSource && pass && (await passesWithoutSource(context, tip));
      const failed = checks.find((check) => !check.pass);
      return { failed, inSetup, ms, blind, log, needed: failed && (await sandboxNeeds(context, tip, failed)) };
    },
  );
}

function commandsOf({ setup, checks }: Config): string {
  return [...setup, ...checks].map(showCommand).join('; ');
}
