import type { BranchFacts } from '../../model/branches.ts';
import { shellWord } from '../../model/command.ts';
import type { Finished } from '../../model/ledger.ts';
import { commandLine } from '../../model/remedy.ts';
import { isPaused, troubleWith } from '../../model/trouble.ts';
import { isSplit } from '../change/split.ts';
import type { Draft } from '../draft.ts';
import { keptWork } from '../owner/kept-work.ts';
import { decisionOn, halt } from '../situation.ts';

/** Removes what is provably merged. All else stays, whatever its age, and the owner is told. */
export function collectLeftovers(draft: Draft<'finished'>): void {
  for (const [index, line] of draft.ledger.finished.entries()) {
    const { leftover, task } = line;
    // A change that this very plan has finished was not looked at as a leftover. The next tick does that.
    const facts = leftover && draft.git.branches.get(leftover.branch);
    if (!leftover || facts?.worktree === undefined) continue;
    if (facts.head === undefined && facts.worktree === 'missing') {
      draft.ledger.finished[index] = { ...line, leftover: undefined };
      continue;
    }
    // Its parts are still taking from it.
    if (isSplit(draft, task)) continue;
    const doubt = doubtAbout(line, facts);
    const { branch, worktree } = leftover;
    const paused = isPaused(troubleWith(draft.ledger, 'collect', branch), draft.now);
    if (doubt !== undefined) {
      const commands = [
        facts.worktree !== 'missing' && `rm -rf ${shellWord(worktree)}`,
        facts.head !== undefined && `git branch -D ${shellWord(branch)}`,
      ].filter(Boolean);
      const resumable =
        decisionOn(draft.ledger, task)?.cancelled && leftover.change && keptWork(draft.ledger, task) === line;
      const goOn = resumable ? `To go on with it: ${commandLine({ verb: 'release', task })}. Otherwise save` : 'Save';
      const message = `${facts.worktree === 'missing' ? branch : worktree} is kept: ${doubt}. ${goOn} what you want first: this command deletes it for good`;
      draft.items.push({ task, message, remedy: { verb: 'shell', line: commands.join(' && ') } });
    } else if (!halt(draft) && !paused && facts.head !== undefined) {
      draft.actions.push({ kind: 'collect', task, sha: facts.head, branch, worktree });
    }
  }
}

function doubtAbout(line: Finished, facts: BranchFacts): string | undefined {
  if (facts.worktree === 'dirty') return 'it has edits, untracked files, a stash or commits of its own';
  if (facts.worktree === 'unknown' || facts.head === undefined) return 'git cannot tell what is in it';
  if (line.end === 'merged' && facts.head !== line.head) return 'it has commits that were not merged';
  if (line.end === 'dropped' && !facts.landed) return 'its work was never merged';
  return undefined;
}
