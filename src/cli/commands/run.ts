import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { findCheckout } from '../../git/checkout.ts';
import { git } from '../../git/git.ts';
import { oneLine } from '../../model/text/text.ts';
import { MINUTE } from '../../model/time.ts';
import { keyOf, newItems } from '../../report/notices/item-key.ts';
import { statusJson } from '../../report/plan-json.ts';
import { type LoopEnd, runLoop } from '../../tick/run-loop.ts';
import { openWorkspace } from '../../app/workspace.ts';
import { print, printActionItems, printJson, withExamples } from '../output.ts';
import { printClosing, printEvents } from '../progress.ts';

const EXIT_CODES: Record<LoopEnd['why'], number> = { done: 0, interrupted: 0, failing: 1, owner: 3 };
/** As a shell reports a program that the signal has ended. */
const SIGNAL_CODES = { SIGINT: 130, SIGTERM: 143 };

export function register(program: Command): void {
  withExamples(program.command('run'), 'run --until-idle', 'run docs/plan.md --until-idle')
    .description('tick in the foreground, on the interval and whenever a job ends')
    .argument('[PLAN]', "a committed roadmap to use instead of the config's")
    .option('--until-idle', 'exit when all is merged (0), or when all that is left needs you (3)')
    .option('--json', 'print only the closing status, as JSON')
    .action(async (plan: string | undefined, { untilIdle = false, json }: { untilIdle?: boolean; json?: boolean }) => {
      const roadmap = plan === undefined ? undefined : await inRepository(plan);
      const began = Date.now();
      const interrupt = new AbortController();
      for (const [signal, code] of Object.entries(SIGNAL_CODES)) process.once(signal, () => interrupt.abort(code));

      let [reported, told]: [string, string[]] = ['', []];
      const report = (message: string): void => {
        if (message !== reported && message !== '') process.stderr.write(`${oneLine(message, 1000)}\n`);
        reported = message;
      };
      let found = { checkout: await findCheckout('.'), at: began };
      const end = await runLoop({
        async open() {
          // Ticks come in bursts, and the repository's place and its remote seldom change.
          if (Date.now() - found.at > MINUTE) found = { checkout: await findCheckout('.'), at: Date.now() };
          return openWorkspace(found.checkout, { roadmap });
        },
        untilIdle,
        signal: interrupt.signal,
        onTick({ events, failures, plan: { actionItems } }) {
          if (!json) printEvents(events);
          // With --until-idle they close the run.
          if (!json && !untilIdle) printActionItems(newItems(actionItems, told));
          told = actionItems.map(keyOf);
          report(failures.join('; '));
        },
        onError: report,
      });
      if (json) printJson(end.last ? statusJson(end.last) : {});
      else printClosing(end, began);
      if (end.why === 'interrupted' && !json)
        print('Running jobs go on, and the next tick picks them up. To end them: orchestrator stop');
      // A signal is the one way to end a plain `run`. With --until-idle, 0 would tell a script that all has merged.
      const cutShort = untilIdle && end.why === 'interrupted';
      process.exitCode = cutShort ? Number(interrupt.signal.reason) : EXIT_CODES[end.why];
    });
}

/** A path as typed, from the current folder, or else from the repository's top. */
async function inRepository(path: string): Promise<string> {
  await findCheckout('.');
  if (!existsSync(path)) return path;
  // The current folder may be in another worktree than the orchestrator's.
  return relative(await git('.', ['rev-parse', '--show-toplevel']), resolve(path)).replaceAll('\\', '/');
}
