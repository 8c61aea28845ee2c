import { reportedSpend } from '../../engine/agents/spend.ts';
import type { Finished } from '../../model/ledger.ts';
import type { Caution } from '../../model/shipped.ts';
import { oneLine, plural, short } from '../../model/text/text.ts';

export interface MergeLine {
  task: string;
  title: string;
  detail: string;
  /** Markdown, with nothing of a user's in it. */
  link?: string;
}

/** The gravest first. */
const CAUTIONS: Record<Caution['kind'], string> = {
  breaking: 'breaking change',
  dependencies: 'new dependencies',
  caveat: "the reviewer's caveat",
  overruled: 'its BLOCK was overruled by the owner',
  tests: 'rewrites or removes tests',
  deletion: 'a large deletion',
  unreviewed: 'not reviewed',
};

export function shippedLine(line: Finished): MergeLine {
  const { shipped, reverted, commit, pr, url, runs, needed } = line;
  const { size, said } = shipped ?? {};
  const facts = [
    size && `+${size.added} −${size.removed} in ${plural(size.files, 'file')}`,
    url === undefined && pr !== undefined && `#${pr}`,
    commit !== undefined && short(commit),
    needed && `needed ${needed}`,
    reportedSpend(runs),
  ].filter(Boolean);
  const mark = reverted && `REVERTED${reverted.reason === undefined ? '' : ` (${oneLine(reverted.reason, 100)})`}.`;
  return mergeLine(
    line,
    [mark, said, facts.length > 0 && `(${facts.join('; ')})`].filter(Boolean).join(' ') || 'merged',
  );
}

/** Those of the merges that still stand and that the owner should look at. */
export function linesToReadFirst(merges: Finished[]): MergeLine[] {
  const gravity = ({ shipped }: Finished): number => Object.keys(CAUTIONS).indexOf(shipped?.cautions[0]?.kind ?? '');
  return merges
    .filter(({ shipped, reverted }) => !reverted && shipped?.cautions.length)
    .toSorted((a, b) => gravity(a) - gravity(b))
    .map((line) => {
      const words = line.shipped?.cautions.map(({ kind, detail }) => CAUTIONS[kind] + (detail ? `: ${detail}` : ''));
      return mergeLine(line, words?.join('; ') ?? '');
    });
}

function mergeLine({ task, title, pr, url = '' }: Finished, detail: string): MergeLine {
  const link = /^https?:[^\s<>()]+$/.test(url) ? `[#${pr}](${url})` : undefined;
  return { task, title: oneLine(title, 70), detail, link };
}
