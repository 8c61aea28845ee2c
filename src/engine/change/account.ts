// What a change does, as its authors and its evidence have it.
import { isFinding } from '../../model/audit.ts';
import type { Change } from '../../model/ledger.ts';
import { proposedDescription, withoutProposal } from '../../model/message/proposed.ts';
import { withoutFollowUps } from '../../model/proposal.ts';
import type { Caution, Shipped } from '../../model/shipped.ts';
import { oneLine, plural, someOf } from '../../model/text/text.ts';
import { auditOf } from '../gates/audit.ts';
import { diffAt, updatedFrom } from '../gates/evidence.ts';
import { lastEvidence } from '../gates/gate.ts';
import { reviewGate } from '../gates/review.ts';
import { authorsWords } from './message.ts';
import { changesNothing } from './no-change.ts';

/** Lines that are taken out, beyond those that are put in. */
const LARGE_DELETION = 200;
const CAVEAT = /^[^\w\n]*(?:one |a )?caveats?[*_]*:[*_ ]*(?!none\b)(\S.*)/gim;
const BREAKING = /^[^\w\n]*breaking[ -]changes?[*_]*:[*_ ]*(?!none\b)(\S.*)/im;

/** What is said of the change as it stands. An edit may make any earlier claim untrue, so the last editor's words replace them. */
export function descriptionOf(change: Change): string {
  return accounts(change).at(-1)?.text ?? '';
}

export function shippedOf(change: Change, head: string): Shipped {
  const diff = diffAt(change, updatedFrom(change, head));
  const review = lastEvidence(reviewGate, change, head);
  const { words, breaking } = authorsWords(change);
  const broken = words.breaking[0]?.replace(/^[^:]*:\s*/, '') ?? BREAKING.exec(descriptionOf(change))?.[1];
  const rewritten = auditOf(change, head).filter(
    (one) => isFinding(one) && ['rewritten', 'lost', 'replay'].includes(one.question),
  );
  const tests = [...new Set([...rewritten.flatMap(({ files }) => files), ...(diff?.deletedTests ?? [])])];
  const { added = 0, removed = 0 } = diff?.size ?? {};
  const cautions: Array<Caution | false> = [
    (breaking || broken !== undefined) && { kind: 'breaking', detail: oneLine(broken ?? words.subject) },
    diff?.dependencies !== undefined && { kind: 'dependencies', detail: someOf(diff.dependencies, 8) },
    ...[...(review?.findings ?? '').matchAll(CAVEAT)]
      .slice(0, 3)
      .map(([, said = '']): Caution => ({ kind: 'caveat', detail: oneLine(said) })),
    review?.job.overruled !== undefined && { kind: 'overruled', detail: oneLine(review.job.overruled) },
    tests.length > 0 && { kind: 'tests', detail: someOf(tests) },
    removed - added >= LARGE_DELETION && { kind: 'deletion', detail: plural(removed, 'line') },
    !review?.signedOff && review?.job.overruled === undefined && { kind: 'unreviewed' },
  ];
  const sentence = firstSentence(accounts(change).findLast(({ whole }) => whole)?.text ?? '') ?? oneLine(words.subject);
  return {
    said: changesNothing(change, head) ? 'It was already done, so no change was needed.' : sentence || undefined,
    size: diff?.size && { ...diff.size, files: diff.files.length },
    cautions: cautions.filter((one) => one !== false),
  };
}

/** Oldest first. `whole`: it is about the change, and not about a mend. Resolving a conflict or adding tests outdates nothing. */
function accounts({ jobs }: Change): Array<{ text: string; whole: boolean }> {
  return jobs.flatMap(({ work, result }) => {
    if (result?.outcome.kind !== 'done') return [];
    const { summary } = result.outcome;
    const described = proposedDescription(summary);
    if (described === undefined && work.kind === 'fix' && ['rebase', 'audit'].includes(work.cause)) return [];
    return {
      text: withoutFollowUps(described ?? withoutProposal(summary)),
      whole: described !== undefined || work.kind !== 'fix',
    };
  });
}

/** Past headings, code and a bare "Done." */
function firstSentence(markdown: string): string | undefined {
  const paragraphs = markdown.replace(/^(`{3,})[^]*?(?:^\1|(?![^]))|^#+ .*/gm, '').split(/\n\s*(?:\n|[-*+] )|^[-*+] /);
  const sentences = paragraphs.flatMap((text) =>
    oneLine(text.replace(/\*\*|`/g, ''), 2000).split(/(?<=[.!?]) (?=\p{Lu})/u),
  );
  const first = sentences.find((one) => one.split(' ').length > 2 && !one.endsWith(':'));
  return first && oneLine(first, 200);
}
