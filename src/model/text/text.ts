const CONTROLS =
  // oxlint-disable-next-line no-control-regex -- terminal escapes and control characters are what it removes
  /\u001B\[[0-?]*[ -/]*[@-~]|\u001B\][^\u0007\u001B]*(?:\u0007|\u001B\\)|[\u0000-\u0008\u000B-\u001F\u007F-\u009F\u202A-\u202E\u2066-\u2069]/g;

/** Text from a task or an agent, without anything that would command a terminal. */
export function printable(text: string): string {
  return text.replace(CONTROLS, '');
}

/** Printable text on one line, cut to `max` characters. */
export function oneLine(text: string, max = 300): string {
  const line = printable(text).replace(/\s+/g, ' ').trim();
  return line.length <= max ? line : `${line.slice(0, max - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** The last `max` characters. */
export function tail(text: string, max: number): string {
  return text.length <= max ? text : `…${text.slice(1 - max)}`;
}

export function short(sha: string): string {
  return sha.slice(0, 7);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `a, b and c`. */
export function listed(items: readonly string[]): string {
  return [items.slice(0, -1).join(', '), items.at(-1)].filter(Boolean).join(' and ');
}

/** `a, b, c and 4 more`. */
export function someOf(items: readonly string[], max = 3): string {
  const shown = items.slice(0, max).join(', ');
  return items.length > max ? `${shown} and ${items.length - max} more` : shown;
}

/** A Markdown code block that the text cannot close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** Markdown without what no page shows. */
export function asRendered(markdown: string): string {
  return withoutUnseen(markdown.replace(/<!--[^]*?(?:-->|$)/g, '')).trimEnd();
}

/** Unicode's tag characters are a copy of ASCII that a model reads and no page shows. */
export function withoutUnseen(text: string): string {
  return text.replace(/[\u{E0000}-\u{E007F}]/gu, '');
}

/** Marks that reorder or hide text could make code read as other than it runs. */
export function visible(line: string): string {
  return line
    .replace(/\r$/, '')
    .replace(
      /(?!\t)[\p{Cc}\u2028-\u202E\u2066-\u2069]/gu,
      (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
    );
}

/** One pattern that matches wherever any of these does. Their flags are dropped. */
export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}
