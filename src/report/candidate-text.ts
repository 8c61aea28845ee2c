import type { PublishRequest } from '../model/forge.ts';
import type { Change, Ledger } from '../model/ledger.ts';
import { LONGEST_LINE } from '../model/message/parts.ts';
import { oneLine } from '../model/text/text.ts';

const WARNING = ' [merge train: do not merge]';

/** The words of a candidate's pull request. It starts with the change's own title, which CI may hold to a convention. */
export function candidateText(title: string, change: Change, ledger: Ledger): Pick<PublishRequest, 'title' | 'body'> {
  const cars = ledger.train?.cars ?? [];
  // The front may have merged in this very tick.
  const lines = [...ledger.finished, ...ledger.changes];
  // On GitLab, #1 is an issue.
  const sign = change.url?.includes('/-/merge_requests/') ? '!' : '#';
  const numberOf = (task: string): string => `${sign}${lines.findLast((one) => one.task === task)?.pr}`;
  const ahead = cars.slice(0, cars.indexOf(change.task)).map(numberOf);
  const place = ahead.length > 0 ? ahead.join(', ') : 'the base';
  return {
    // A check of titles reads this one too.
    title: `${oneLine(title, LONGEST_LINE - WARNING.length)}${WARNING}`,
    body:
      `This is ${numberOf(change.task)} on top of ${place}, here only so that CI runs on the tree that its merge will make. ` +
      'It needs no review, and what is pushed here never merges. The orchestrator closes it, and deletes its branch.',
  };
}
