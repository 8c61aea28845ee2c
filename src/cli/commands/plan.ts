import type { Command } from 'commander';
import { plan } from '../../engine/plan.ts';
import { planJson } from '../../report/plan-json.ts';
import { standupData } from '../../report/standup/data.ts';
import { renderStandup } from '../../report/standup/standup.ts';
import { numberedSection } from '../../roadmap/formats/report-sections.ts';
import { outlineOf } from '../../roadmap/markdown/syntax/outline.ts';
import { readInput } from '../../setup/python/json-file.ts';
import { readListedPulls } from '../../setup/python/listed-pulls.ts';
import { offlineWorld } from '../../setup/python/offline-world.ts';
import { readPythonLedger } from '../../setup/python/python-ledger.ts';
import { wholeNumber } from '../arguments.ts';
import { printJson, withExamples } from '../output.ts';

interface Options {
  ledger: string;
  nextStageReport: string;
  prsJson?: string;
  eligible: string;
  inFlight: number;
  gpuLockFree?: boolean;
  dryRun?: boolean;
}

export function register(program: Command): void {
  withExamples(
    program.command('plan'),
    'plan --ledger state.json --next-stage-report NEXT_STAGE_REPORT.md --prs-json prs.json --eligible pkg94',
  )
    .description("plan from the Python orchestrator's files, offline, and print what tick --json would")
    .requiredOption('--ledger <FILE>', 'its state file')
    .requiredOption('--next-stage-report <FILE>', 'the report whose section 2 orders the merge queue')
    .option('--prs-json <FILE>', 'the open pull requests, from gh pr list --json (default: none is open)')
    .option('--eligible <IDS>', 'the packages that may start, in order, separated by commas', '')
    .option('--in-flight <N>', 'how many implementers are at work', wholeNumber('Give a whole number, such as 1.'), 0)
    .option('--gpu-lock-free', 'the hardware slot is free')
    .option('--dry-run', 'only echoed in the output: this command never changes anything')
    .option('--json', 'the output is always JSON')
    .action(async (options: Options) => {
      const world = offlineWorld({
        old: await readPythonLedger(options.ledger),
        pulls: options.prsJson === undefined ? [] : await readListedPulls(options.prsJson),
        order: await sectionTwo(options.nextStageReport),
        eligible: options.eligible.split(/[\s,]+/).filter((id) => id !== ''),
        inFlight: options.inFlight,
        gpuFree: options.gpuLockFree === true,
        now: Date.now(),
      });
      const view = { world, plan: plan(world) };
      const standup = await renderStandup({ at: world.now, standup: standupData(view, []) }, false);
      printJson({ dry_run: options.dryRun === true, stale: false, plan: planJson(view), standup_md: standup });
    });
}

async function sectionTwo(path: string): Promise<string> {
  const outline = outlineOf(path, await readInput(path));
  const section = numberedSection(outline, 2);
  return section ? outline.lines.slice(section.line, section.end).join('\n') : '';
}
