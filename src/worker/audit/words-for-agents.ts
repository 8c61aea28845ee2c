import { type AuditAnswer, describeAnswer } from '../../model/audit.ts';
import { fenced, tail } from '../../model/text/text.ts';

export const AUDIT_AHEAD = `Once the checks pass, a program audits the change by running them on mixtures of your work and the base. It asks:

- Does it still pass with the base's test scripts and runner, coverage and lint settings? If not, it waits for the owner.
- Are there fewer test cases or assertions than before, or is an existing test skipped? If so, it waits for the owner.
- Does it pass the base's versions of the existing tests, snapshots and fixtures? If not, the reviewer judges whether the task calls for that. If it is done to get past a failed check, it waits for the owner.
- Do your new tests fail on the base, without your change? If not, it is sent back.
- Do the checks fail when a comparison, an operator or a constant in your new code is swapped? If they never do, it is sent back.
- After a failed check, does the mended code pass the tests and settings that failed? A test case that was dropped or a setting that was changed instead waits for the owner.

So mend the code, not the test. Where the task does change what a test should expect, say so in your summary.`;

export const WEAK_TESTS = `The checks pass with this change's tests when its code is taken away, or when faults are planted in it. So the new tests show nothing about the change: they assert too little, test what was already there, or are not run by the checks.

Make them fail on wrong code and pass on right code, and mend the code if they then show a fault. If no test can, because the change keeps behaviour as it is or because the checks do not run that kind of test, change nothing, say why, and answer \`RESULT: done\`. The reviewer is then told.`;

export const PUT_IT_BACK = `The change is about to be held for the owner, because it loses a test or weakens a check. If the task does not call for that, put the test or the setting back, and mend the code so that it passes.

If the task does call for it, change nothing, say why in a sentence or two, and answer \`RESULT: done\`. The owner reads that reason.`;

const RETITLED =
  'A test case has a new name. See that it is the same test, and block if another has taken the place of one that failed.';

const TO_JUDGE: Record<AuditAnswer['question'], string> = {
  blunted: 'Block unless the task calls for that.',
  lost: 'Block unless the task calls for that.',
  reached:
    'If this is the program that the task is to change, that is as it should be. If it is what judges the task, block an edit that makes it demand less, unless the task calls for that.',
  rewritten:
    "The base's versions of these tests fail on this change. Judge whether the task calls for each changed expectation. Block if a test was made to fit a fault.",
  'can-fail': 'That is right for a change that keeps behaviour as it is. If this one changes behaviour, block it.',
  planted: 'None of these faults made anything fail. Block unless no test could notice them.',
  replay:
    'The tests were changed, and not only the code. Judge whether the test was wrong before. Block if it was made to fit a fault.',
};

/** What is left to a reader where there is no finding, since no run can show it. */
function leftToJudge({ question, result, output }: AuditAnswer): string | undefined {
  if (question === 'reached') return TO_JUDGE.reached;
  if (question === 'planted' && output)
    return 'These faults were planted one at a time, and nothing failed. Some may change nothing that matters. Block if one shows that something the task asks for has no test.';
  if (question === 'blunted')
    return 'No run shows whether the checks now run fewer tests or demand less. Read the edit, and block it if they do, unless the task calls for that.';
  if ((question === 'rewritten' || question === 'replay') && result === 'unmeasured')
    return 'Read these edits, and block a test that demands less than it did, unless the task calls for that.';
  if (question === 'can-fail' && result === 'sound') return 'A failure only for a missing import or name shows little.';
  return undefined;
}

/** What the audit found, for a reviewer or a critic. */
export function auditForReaders(answers: AuditAnswer[]): string {
  return answers
    .map((answer) => {
      const { question, result, output, retitled } = answer;
      const advice = result === 'finding' ? TO_JUDGE[question] : leftToJudge(answer);
      const shown = output && fenced(tail(output, result === 'finding' ? 6000 : 1500));
      return [fenced(describeAnswer(answer)), advice, retitled && RETITLED, shown].filter(Boolean).join('\n\n');
    })
    .join('\n\n');
}
