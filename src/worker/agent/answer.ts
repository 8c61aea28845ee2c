import { oneLine } from '../../model/text.ts';

export type Result = { done: true } | { done: false; reason: string };
export interface Verdict {
  signedOff: boolean;
  reason: string;
}

/** Only the last line counts, so an answer that is merely quoted further up has no effect. */
export function parseResult(text: string): Result | undefined {
  const answer = answerAfter('RESULT', text);
  if (answer === undefined) return undefined;
  if (/^done[*_`.!]*$/i.test(answer)) return { done: true };
  const reason = reasonAfter('blocked', answer);
  return reason === undefined ? undefined : { done: false, reason };
}

export function parseVerdict(text: string): Verdict | undefined {
  const answer = answerAfter('VERDICT', text);
  if (answer === undefined) return undefined;
  if (/^SIGN[-\u2011]OFF[*_`.!]*$/i.test(answer)) return { signedOff: true, reason: '' };
  const reason = reasonAfter('BLOCK', answer);
  return reason === undefined ? undefined : { signedOff: false, reason };
}

/** All that came before the answer. */
export function withoutAnswer(text: string): string {
  return text.slice(0, Math.max(0, text.trimEnd().lastIndexOf('\n'))).trim();
}

export function lastLine(text: string): string {
  const trimmed = text.trimEnd();
  return trimmed.slice(trimmed.lastIndexOf('\n') + 1).trim();
}

function answerAfter(label: string, text: string): string | undefined {
  const line = oneLine(lastLine(text), 2000);
  const [, opening = '', rest] = new RegExp(`^([*_\`]*)${label}[*_\`]*:[*_\`\\s]*(.*)$`, 'i').exec(line) ?? [];
  return opening !== '' && rest?.endsWith(opening) && !line.includes(`:${opening}`)
    ? rest.slice(0, -opening.length)
    : rest;
}

function reasonAfter(word: string, answer: string): string | undefined {
  const match = new RegExp(`^${word}(?![a-z])[*_\`]*[\\s:,.\u2013\u2014-]*(.*)$`, 'i').exec(answer);
  return match ? oneLine(match[1] ?? '', 600) || 'no reason was given' : undefined;
}
