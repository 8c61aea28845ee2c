import { oneLine, printable } from '../text/text.ts';

/** A commit message, taken apart. */
export interface Message {
  subject: string;
  body: string;
  /** Whole `BREAKING CHANGE:` notes. */
  breaking: string[];
  trailers: string[];
}

/** What commitlint allows a line by default. */
export const LONGEST_LINE = 100;

const TRAILER = /^[A-Za-z][\w-]*: \S/;
const BREAKING = /^BREAKING[ -]CHANGES?:/;
/** Release tools also take `Refs #12` for a footer, which git does not. */
const REFERENCE = /^[A-Za-z][\w-]* #\d+$/;

export function parseMessage(text: string): Message {
  const [subject = '', ...lines] = printable(text).trim().split('\n');
  const paragraphs = lines
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/^\n+/, '')
    .split(/\n{2,}/);
  const last = paragraphs.pop()?.split(/\n(?![ \t])/) ?? [];
  const isFooter = (line: string): boolean => [TRAILER, BREAKING, REFERENCE].some((form) => form.test(line));
  // Trailers are a paragraph of their own, or follow a note. Elsewhere, "Note: …" is prose.
  const footer = isFooter(last[0] ?? '') && (last.every(isFooter) || last.some((line) => BREAKING.test(line)));
  const isTrailer = (line: string): boolean => footer && TRAILER.test(line) && !BREAKING.test(line);
  const pieces = [...paragraphs, last.filter((line) => !isTrailer(line)).join('\n')]
    .flatMap((paragraph) => paragraph.split(/\n(?=BREAKING[ -]CHANGES?:)/))
    .filter(Boolean);
  return {
    subject: oneLine(subject, 1000),
    body: pieces.filter((piece) => !BREAKING.test(piece)).join('\n\n'),
    breaking: pieces.filter((piece) => BREAKING.test(piece)),
    trailers: last.filter(isTrailer),
  };
}

/** Git reads trailers only in the last paragraph, and only if little else is in it. */
export function formatMessage({ subject, body, breaking, trailers }: Message): string {
  return [subject, body, ...breaking, [...new Set(trailers)].join('\n')].filter(Boolean).join('\n\n');
}

/** Several commits as one, under the subject of `main`. */
export function squashed(main: Message, others: Message[]): Message {
  const all = [main, ...others];
  return {
    subject: main.subject,
    body: [main.body, ...others.flatMap(({ subject, body }) => [`* ${subject}`, body])].filter(Boolean).join('\n\n'),
    breaking: [...new Set(all.flatMap(({ breaking }) => breaking))],
    trailers: [...new Set(all.flatMap(({ trailers }) => trailers))],
  };
}

/** Breaks the lines that are too long, at spaces. `indent` starts each new line, as a trailer's continuation needs. */
export function wrapped(text: string, indent = ''): string {
  return text.replace(new RegExp(`^.{${LONGEST_LINE + 1},}$`, 'gm'), (line) =>
    (line.match(/\S.{0,71}(?=\s|$)|\S+/g) ?? []).map((part) => part.trimEnd()).join(`\n${indent}`),
  );
}
