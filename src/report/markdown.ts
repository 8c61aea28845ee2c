import { oneLine } from '../model/text/text.ts';

/** Text from a task or an agent on one line, where it can be no link, image, tag, heading or emphasis. */
export function plain(text: string, max = 300): string {
  return oneLine(text, max)
    .replace(/[\\`*[\]|~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu, String.raw`\$&`)
    .replaceAll('<', '&lt;')
    .replace(/^#(?!\d)|^[>+=-]|(?<=^\d+)[.)](?= |$)/, String.raw`\$&`);
}

/** A code span that the text cannot close. */
export function code(text: string): string {
  const line = oneLine(text, 1000);
  const ticks = '`'.repeat((line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}
