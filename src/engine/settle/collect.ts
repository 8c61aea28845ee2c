import type { BranchFacts } from '../../model/branches.ts';
import { shellWord } from '../../model/command.ts';
import type { Finished, Leftover } from '../../model/ledger.ts';
import { commandLine } from '../../model/remedy.ts';
import { ACTION_FAILURES_IN_A_ROW } from '../change/failures/blockers.ts';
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
    const doubt = doubtAbout(line, leftover, facts);
    const { branch, worktree } = leftover;
    if (doubt !== undefined) {
      const commands = [
        facts.worktree !== 'missing' &&
          `${facts.linked ? 'git worktree remove --force' : 'rm -rf'} ${shellWord(worktree)}`,
        facts.head !== undefined && `git branch -D ${shellWord(branch)}`,
      ].filter(Boolean);
      const resumable = decisionOn(draft.ledger, task)?.cancelled && keptWork(draft.ledger, task) === line;
      const goOn = resumable ? `To go on with it: ${commandLine({ verb: 'release', task })}. Otherwise save` : 'Save';
      const message = `${facts.worktree === 'missing' ? branch : worktree} is kept: ${doubt}. ${goOn} what you want first: this command deletes it for good`;
      draft.items.push({ task, message, remedy: { verb: 'shell', line: commands.join(' && ') } });
    } else if (!halt(draft) && facts.head !== undefined) {
      draft.actions.push({ kind: 'collect', task, sha: facts.head, branch, worktree });
    }
  }
}

function doubtAbout(line: Finished, { lastFailure }: Leftover, facts: BranchFacts): string | undefined {
  if (facts.worktree === 'dirty') return 'it has edits, untracked files, a stash or commits of its own';
  if (facts.worktree === 'unknown' || facts.head === undefined) return 'git cannot tell what is in it';
  if (line.end === 'merged' && facts.head !== line.head) return 'it has commits that were not merged';
  if (line.end === 'dropped' && !facts.landed) return 'its work was never merged';
  return lastFailure && lastFailure.count >= ACTION_FAILURES_IN_A_ROW
    ? `removing it failed (${lastFailure.message})`
    : undefined;
}
