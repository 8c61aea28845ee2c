import type { TaskAsRead } from '../../engine/plan-review/parts.ts';
import { fenced, oneLine, someOf } from '../../model/text/text.ts';

/** How many characters of the plan's files, and how many tasks beside those under review, one prompt shows. */
const ROOM = 60_000;
const OTHERS_SHOWN = 200;
const LONGEST_LINE = 2000;
const OPENING_LINES = 40;

/** The files with numbered lines, and the tasks under review that are in none. */
export function showPlan(texts: ReadonlyMap<string, string>, tasks: TaskAsRead[]): string {
  const files = [...texts].map(([file, text]) => {
    const own = tasks.filter((task) => task.file === file);
    return `${file}:\n\n${fenced(excerpt(text.split(/\r\n|\r|\n/), own, ROOM / texts.size))}`;
  });
  const others = tasks.flatMap(({ id, file, asked }) =>
    asked && !texts.has(file) ? `${id}:\n\n${fenced(asked.text.slice(0, ROOM / 2))}` : [],
  );
  return [...files, ...others].join('\n\n');
}

/** One line a task: those under review, or else the nearest of the others. */
export function showReading(tasks: TaskAsRead[], underReview: boolean): string {
  const first = tasks.findIndex(({ asked }) => asked);
  const chosen = tasks.filter(({ asked }) => (asked !== undefined) === underReview);
  const from = underReview ? 0 : Math.max(0, Math.min(first - OTHERS_SHOWN * 0.75, chosen.length - OTHERS_SHOWN));
  const lines = chosen
    .slice(from, from + OTHERS_SHOWN)
    .flatMap(({ id, title, file, line, status, dependsOn, asked }) => {
      const facts = [file && `${file}:${line}`, status, dependsOn.length > 0 && `after ${someOf(dependsOn, 8)}`];
      const notes = (asked?.notes ?? []).map((note) => `    The owner has said: ${oneLine(note, 1500)}`);
      return [`${id}  ${oneLine(title, 160)}  (${facts.filter(Boolean).join('; ')})`, ...notes];
    });
  const more = chosen.length > OTHERS_SHOWN ? [`(and ${chosen.length - OTHERS_SHOWN} more)`] : [];
  return lines.length > 0 ? fenced([...lines, ...more].join('\n')) : '';
}

/** All of a file that fits. Of a longer one, the tasks under review come first, then what stands around them. */
function excerpt(lines: string[], tasks: TaskAsRead[], room: number): string {
  const asked = tasks.filter((task) => task.asked);
  const [first, last] = [asked[0]?.line ?? 1, asked.at(-1)?.line ?? 1];
  const previous = tasks.findLast(({ line }) => line < first)?.line ?? 1;
  const next = tasks.find(({ line }) => line > last)?.line ?? lines.length;
  const numbered = (line: number): string => `${line}| ${lines[line - 1]?.slice(0, LONGEST_LINE) ?? ''}`;
  const span = (from: number, to: number): number[] =>
    Array.from({ length: Math.min(to, lines.length) - from + 1 }, (_, at) => from + at);
  const headings = span(1, first).filter((line) => /^#{1,6} /.test(lines[line - 1] ?? ''));
  const wanted = [
    asked.map(({ line }) => line),
    headings.slice(-10),
    asked.flatMap((task) => span(task.line, task.line + (task.asked?.text.split('\n').length ?? 0))),
    span(1, OPENING_LINES),
    span(previous, next),
    lines.reduce((sum, line) => sum + line.length + 8, 0) <= room ? span(1, lines.length) : [],
  ].flat();

  const shown = new Set<number>();
  let left = room;
  for (const line of wanted) {
    if (shown.has(line)) continue;
    left -= numbered(line).length + 1;
    if (left < 0) break;
    shown.add(line);
  }
  const gap = (from: number, to: number): string[] =>
    from > to ? [] : [`[lines ${from} to ${to} are not shown, and are in your working directory]`];
  const sorted = [...shown].sort((a, b) => a - b);
  return [
    ...sorted.flatMap((line, at) => [...gap((sorted[at - 1] ?? 0) + 1, line - 1), numbered(line)]),
    ...gap((sorted.at(-1) ?? 0) + 1, lines.length),
  ].join('\n');
}
