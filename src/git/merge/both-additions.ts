// How two additions at one place in a changelog become one. Lines keep their line ends.

interface Section {
  heading: string;
  lines: string[];
}

/** Each entry stays under its own Markdown heading, and a heading that both sides add stands once. */
export function bothAdditions(ours: string[], theirs: string[]): string[] {
  const all = [...ours, ...theirs];
  // In a fence, `#` opens a comment.
  const plain = all.some((line) => /^\s*(```|~~~)/.test(line)) || !all.some((line) => levelOf(line) < Infinity);
  return plain ? oneAfterTheOther(ours, theirs) : bySection(ours, theirs, all.find(isBlank));
}

/** `gap` is the blank line to put before a heading, in a file that has such lines. */
function bySection(ours: string[], theirs: string[], gap: string | undefined): string[] {
  if (ours.every(isBlank) || theirs.every(isBlank)) return ours.every(isBlank) ? theirs : ours;
  const level = [...ours, ...theirs].reduce((top, line) => Math.min(top, levelOf(line)), Infinity);
  if (level === Infinity)
    return oneAfterTheOther(ours, theirs.slice(0, theirs.findLastIndex((line) => !isBlank(line)) + 1));

  const [mine, incoming] = [split(ours, level), split(theirs, level)];
  const sections = incoming.sections;
  // From the last, so that a section which only we add goes before the one that we put it before.
  let at = sections.length;
  for (const section of mine.sections.toReversed()) {
    const same = sections.slice(0, at).findLast(({ heading }) => heading.trim() === section.heading.trim());
    if (same) [at, same.lines] = [sections.indexOf(same), bySection(section.lines, same.lines, gap)];
    else sections.splice(at, 0, section);
  }
  const united = [...bySection(mine.opening, incoming.opening, gap)];
  for (const { heading, lines } of sections) {
    if (gap !== undefined && united.length > 0 && !isBlank(united.at(-1))) united.push(gap);
    united.push(heading, ...lines);
  }
  return united;
}

function split(lines: string[], level: number): { opening: string[]; sections: Section[] } {
  const opening: string[] = [];
  const sections: Section[] = [];
  for (const line of lines) {
    if (levelOf(line) === level) sections.push({ heading: line, lines: [] });
    else (sections.at(-1)?.lines ?? opening).push(line);
  }
  return { opening, sections };
}

/**
 * What both sides open with stands once. The incoming lines come first, as they merged first, unless they open a
 * section of their own, such as a release, which ours are no part of.
 */
function oneAfterTheOther(ours: string[], theirs: string[]): string[] {
  const differing = ours.findIndex((line, index) => line !== theirs[index]);
  const shared = ours.slice(0, differing < 0 ? ours.length : differing);
  const [mine, incoming] = [ours.slice(shared.length), theirs.slice(shared.length)];
  const [first, second] = incoming.some(isHeading) && !isHeading(mine[0]) ? [mine, incoming] : [incoming, mine];
  if (isHeading(second[0])) {
    const gap = isBlank(shared.at(-1)) && !isBlank(first.at(-1)) ? shared.slice(-1) : [];
    return [...shared, ...first, ...gap, ...second];
  }
  const bothClose = isBlank(first.at(-1)) && isBlank(second.at(-1)) && shared.length > 0;
  return [...shared, ...(bothClose ? first.slice(0, -1) : first), ...second];
}

/** Infinity for a line that is no Markdown heading. */
function levelOf(line: string): number {
  return /^(#+) /.exec(line)?.[1]?.length ?? Infinity;
}

/** An underline counts as its heading. */
function isHeading(line = ''): boolean {
  return /^(#+ |[=~-]{3,}\s*$)/.test(line);
}

function isBlank(line: string | undefined): boolean {
  return line?.trim() === '';
}
