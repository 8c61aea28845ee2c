import { oneLine } from './text.ts';

const LINES = 3;
const LINE_LENGTH = 100;

/** Stack frames, rules, bare headings, and what a package manager or make adds below the failure of the program that it ran. */
const PADDING = /^(at .*(:\d+|\))|[^\p{L}\p{N}]*|Node\.js v[\d.]+|FAIL|failures:)$/u;
const WRAPPER =
  /^(npm (err!|error|warn|notice)|ELIFECYCLE|error Command failed|error: test failed, to rerun|info Visit|make(\[\d+\])?: )/i;
const TELLING = /error|fail|assert|expected|panic|exception|timed? ?out|not ok|not found|cannot|^\S+\.\w+:\d+: |[✗✖×]/i;

/** The last lines of a failed command's output that say what went wrong, on one line. */
export function usefulLines(output: string, lineLength = LINE_LENGTH): string {
  const lines = output
    .split('\n')
    .map((line) => oneLine(line, lineLength))
    .filter((line) => !PADDING.test(line));
  const own = lines.filter((line) => !WRAPPER.test(line));
  const said = own.length > 0 ? own : lines;
  const telling = said.filter((line) => TELLING.test(line));
  // The very last lines are often a summary, with the cause some way above it.
  const picked = new Set([...telling.slice(-LINES), ...said.slice(-LINES).slice(Math.min(telling.length, LINES - 1))]);
  return [...new Set(said.filter((line) => picked.has(line)))].join(' | ');
}
