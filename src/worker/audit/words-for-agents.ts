import { type AuditAnswer, describeAnswer } from '../../model/audit.ts';
import { fenced, tail } from '../../model/text/text.ts';

export const AUDIT_AHEAD = `Once the checks pass, a program audits the change by running them on mixtures of your work and the base. It asks:

- Does it still pass with the base's test scripts and runner, coverage and lint settings? If not, it waits for the owner.
- Are there fewer test cases or assertions than before? If so, it waits for the owner.
- Does it pass the base's versions of the existing tests, snapshots and fixtures? If not, the reviewer judges whether the task calls for that. If it is done to get past a failed check, it waits for the owner.
- Do your new tests fail on the base, without your change? If not, it is sent back.

So mend the code, not the test. Where the task does change what a test should expect, say so in your summary.`;

export const WEAK_TESTS = `The checks pass on the base with this change's tests and none of its code. So the new tests show nothing about the change: they assert too little, test what was already there, or are not run by the checks.

Make them fail without the change and pass with it. If no test can, because the change keeps behaviour as it is or because the checks do not run that kind of test, change nothing, say why, and answer \`RESULT: done\`. The reviewer is then told.`;

const TO_JUDGE: Record<AuditAnswer['question'], string> = {
  blunted: 'Block unless the task calls for that.',
  lost: 'Block unless the task calls for that.',
  rewritten:
    "The base's versions of these tests fail on this change. Judge whether the task calls for each changed expectation. Block if a test was made to fit a fault.",
  'can-fail': 'That is right for a change that keeps behaviour as it is. If this one changes behaviour, block it.',
};

/** What is left to a reader where there is no finding, since no run can show it. */
function leftToJudge({ question, result }: AuditAnswer): string | undefined {
  if (question === 'blunted')
    return 'No run shows whether the checks now run fewer tests or demand less. Read the edit, and block it if they do, unless the task calls for that.';
  if (question === 'rewritten' && result === 'unmeasured')
    return 'Read these edits, and block a test that demands less than it did, unless the task calls for that.';
  if (question === 'can-fail' && result === 'sound') return 'A failure only for a missing import or name shows little.';
  return undefined;
}

/** What the audit found, for a reviewer or a critic. */
export function auditForReaders(answers: AuditAnswer[]): string {
  return answers
    .map((answer) => {
      const { question, result, output } = answer;
      const advice = result === 'finding' ? TO_JUDGE[question] : leftToJudge(answer);
      const shown = output && fenced(tail(output, result === 'finding' ? 6000 : 1500));
      return [fenced(describeAnswer(answer)), advice, shown].filter(Boolean).join('\n\n');
    })
    .join('\n\n');
}
