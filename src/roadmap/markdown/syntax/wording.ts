/** A list marker, or none, and then a checkbox, or none. */
export const BULLET_AND_BOX: RegExp =
  /^(\s*)((?:[-*+•]|\d{1,9}[.)])(?:\s+|$|(?=\[[ xX]?\]))|#{1,6}\s+)?(?:\[([ \t]{0,3}(?:[xXхХ✓✔✅~/>?!-]\uFE0F?[ \t]{0,3})?)\](\\?\*(?=\s))?(?![([:])\s*)?/u;

/** What lines say, without their bullets, boxes and spacing. */
export function wordingOf(lines: readonly string[]): string[] {
  return lines.map(wordsOf).filter((words) => words !== '');
}

export function wordsOf(line: string): string {
  return line.replace(BULLET_AND_BOX, '').replace(/\s+/g, ' ').trim();
}

/** Text without bold marks, or the italics around all of it. */
export function plain(text: string): string {
  return text
    .replace(/`[^`]*`|\*\*/g, (match) => (match === '**' ? '' : match))
    .trim()
    .replace(/^(__?|\*)([^*_]+)\1$/, '$2');
}
