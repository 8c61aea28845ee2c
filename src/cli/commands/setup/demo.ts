import { dirname } from 'node:path';
import type { Command } from 'commander';
import { git } from '../../../git/git.ts';
import { removeTree } from '../../../os/files.ts';
import { makeDemoRepository } from '../../../setup/demo-repository.ts';
import { runOwnerCommand } from '../../../app/owner.ts';
import { type LoopEnd, runLoop } from '../../../tick/run-loop.ts';
import { openWorkspace } from '../../../app/workspace.ts';
import { paint, print, withExamples } from '../../output.ts';
import { printClosing, printEvents } from '../../progress.ts';

const OWNERS_ANSWER = 'Round halves up.';

export function register(program: Command): void {
  withExamples(program.command('demo'), 'demo', 'demo --keep')
    .description('take a bundled example from roadmap to merged, with a scripted stand-in for the model')
    .option('--keep', 'keep the temporary repository, to look around in it')
    .action(async ({ keep }: { keep?: boolean }) => {
      const began = Date.now();
      const root = await makeDemoRepository();
      print(`${paint('bold', 'A small program and its roadmap')} are now in ${root}.`);
      print('The model is a scripted stand-in, and no agent on this machine is used. All the rest is real:');
      print('git, worktrees, jobs, tests, gates and merges.\n');

      let end = await runToIdle(root);
      for (const { task } of end.last?.plan.waits.filter(({ reason }) => reason === 'agent-blocked') ?? []) {
        print(`\n${paint('bold', `${task} needs its owner.`)} The demo answers as you would:`);
        print(`  ${paint('cyan', `orchestrator answer ${task} "${OWNERS_ANSWER}"`)}\n`);
        await runOwnerCommand(await openWorkspace(root), { verb: 'answer', task, text: OWNERS_ANSWER });
        end = await runToIdle(root);
      }
      printClosing(end, began);
      print(`\n${end.last?.standup.trimEnd()}`);
      print(`\n${paint('bold', 'git log')}\n${await git(root, ['log', '--format=%h %s', 'origin/main'])}\n`);

      if (end.why !== 'done')
        throw new Error(`The demo did not finish. Its repository is kept: orchestrator -C ${root} status`);
      if (keep) print(`Look around: orchestrator -C ${root} status`);
      else await removeTree(dirname(root));
      print('To use it on your own repository, run there: orchestrator init');
    });
}

function runToIdle(root: string): Promise<LoopEnd> {
  return runLoop({
    open: () => openWorkspace(root),
    untilIdle: true,
    signal: new AbortController().signal,
    // A job's start says what its end will say again.
    onTick: ({ events }) =>
      printEvents(events.filter(({ kind }) => !/^((verify|audit|update|review)-started|collected)$/.test(kind))),
    onError: print,
  });
}
