import { oneLine } from '../../model/text/text.ts';

/** `remark` is the answer's own words, where it says more than "done". */
export type Result = { done: true; remark: string } | { done: false; reason: string };
export interface Verdict {
  signedOff: boolean;
  reason: string;
}

const FENCE = /^\s*(`{3,}|~{3,}) ?[\w-]*\s*$/;
const STEP = /^\s*(?:[-*+]|\d+[.)])\s/;
const ONLY_MARKUP = /^[\s*_`~-]*$/;

/** Only the last line counts, so a result that is merely quoted further up has no effect. */
export function parseResult(text: string): Result | undefined {
  const answer = answerOn(endingOf(text).line, 'RESULT');
  // The form itself, with both of its choices, is no answer.
  if (answer === undefined || /\bRESULT: ?blocked/.test(answer)) return undefined;
  const more = /^already done(?![a-z])/i.test(answer) ? answer : wordsAfter('done', answer);
  if (more !== undefined) return { done: true, remark: more && answer };
  const reason = wordsAfter('blocked', answer);
  return reason === undefined ? undefined : { done: false, reason: reason || 'no reason was given' };
}

/**
 * A sign-off counts only as the last line, with nothing added. A BLOCK stands wherever else it is, also in what the
 * reviewer said `before` its final text: a BLOCK that is missed may merge what it was to stop.
 */
export function parseVerdict(text: string, before = ''): Verdict | undefined {
  const ending = endingOf(text);
  const block = lastStop(`${before}\n${text}`.split('\n'), 'VERDICT', 'BLOCK(?:ED)?');
  const signsOff = /^SIGN[-\u2010-\u2014 _]?OFF[*_`.!]*$/i.test(answerOn(ending.line, 'VERDICT') ?? '');
  // After a BLOCK, a fence is as likely to hold the last finding's quotation as a change of mind.
  if (signsOff && !(ending.fenced && block !== undefined)) return { signedOff: true, reason: '' };
  return block === undefined ? undefined : { signedOff: false, reason: block };
}

/** The decision that a planner wants from the owner, at either end of its reply. In between, it is part of a plan. */
export function parseQuestion(text: string): string | undefined {
  const lines = text.split('\n').filter((line) => !FENCE.test(line) && line.trim() !== '');
  const last = parseResult(text);
  if (last?.done === false) return last.reason;
  if (answerOn(lines[0] ?? '', 'RESULT') !== undefined) return lastStop(lines.slice(0, 2), 'RESULT', 'blocked');
  // A closing sentence may follow it, but not a further step.
  const closed = STEP.test(lines.at(-1) ?? '') ? undefined : parseResult(lines.at(-2) ?? '');
  if (closed?.done === false) return closed.reason;
  const ends = [
    text,
    text
      .trim()
      .split(/\n\s*\n/)
      .at(-1) ?? '',
  ];
  const asking = ends.find((end) => /^\W*the owner must decide\b/i.test(end));
  return asking && oneLine(asking, 600);
}

/** Whether a review says where its faults are: in a list, or by naming a file. */
export function listsFindings(review: string): boolean {
  return /^\s*(?:[#*]+\s*)?(?:[-*+]|\d+[.)])\s+(?![*_`]*VERDICT)\S|\w\w\.[a-z]\w{0,4}\b|\w\.\w+:\d/m.test(review);
}

/** A reply without its closing answer, if it has one. */
export function withoutAnswer(text: string): string {
  const { before, line } = endingOf(text);
  return answerOn(line, '(?:RESULT|VERDICT)') === undefined ? text.trim() : before;
}

export function lastLine(text: string): string {
  const trimmed = text.trimEnd();
  return trimmed.slice(trimmed.lastIndexOf('\n') + 1).trim();
}

/** A fence counts as decoration only if the line is alone in it. With more, it is quoted output. */
function endingOf(text: string): { before: string; line: string; fenced: boolean } {
  const lines = text.trimEnd().split('\n');
  const written = lines.flatMap((line, index) => (line.trim() === '' ? [] : [{ line, index }]));
  const [opening, inside, closing] = written.slice(-3);
  const upTo = (end: number): string => lines.slice(0, end).join('\n').trim();
  return opening && inside && closing && FENCE.test(opening.line) && FENCE.test(closing.line)
    ? { before: upTo(opening.index), line: inside.line, fenced: true }
    : { before: upTo(-1), line: lines.at(-1) ?? '', fenced: false };
}

/** The reason on the last line that opens with `label: word`, or else on the line after it. */
function lastStop(lines: string[], label: string, word: string): string | undefined {
  const reasons = lines.map((line) => wordsAfter(word, answerOn(line, label) ?? ''));
  const at = reasons.findLastIndex((reason) => reason !== undefined);
  if (at < 0) return undefined;
  const next = lines.slice(at + 1).find((line) => !ONLY_MARKUP.test(line)) ?? '';
  return reasons.findLast(Boolean) ?? (oneLine(next, 600) || 'no reason was given');
}

/** What follows `label:` on a line that opens with it, as a heading or in emphasis too. */
function answerOn(text: string, label: string): string | undefined {
  const line = oneLine(text, 2000);
  const [, opening = '', rest] =
    new RegExp(`^(?:#+ )?([*_\`]*)${label}[*_\`]* ?:[*_\`\\s]*(.*)$`, 'i').exec(line) ?? [];
  return opening !== '' && rest?.endsWith(opening) && !line.includes(`:${opening}`)
    ? rest.slice(0, -opening.length)
    : rest;
}

function wordsAfter(word: string, answer: string): string | undefined {
  const match = new RegExp(`^${word}(?![a-z?])[*_\`]*[\\s:;,.!\u2013\u2014-]*(.*)$`, 'i').exec(answer);
  return match ? oneLine(match[1] ?? '', 600) : undefined;
}
