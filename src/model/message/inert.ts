import type { MergeRequest } from '../forge.ts';
import { printable } from '../text/text.ts';

const KEYWORD = String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)`;
const REFERENCE = String.raw`(?:[\w.-]+(?:/[\w.-]+)+)?#\d+\b|https?://[^\s/]+/[^\s)]+/issues/\d+`;

/** Wider than any one forge's rule, since a plain git remote may be any forge. */
const ISSUE_VERB =
  /(?<![a-z])(?:(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|(?:reopen|implement)(?:s|ed|ing)?)(?=[*_:\s]*(?:issues? +)?\\?\[?(\S+))/gi;
const NAMES_ISSUE = /^(?:[^()]*(?:[#!]|G[HL]-)\d|https?:|(?:issue|work\\?_item):\S*\d)/i;
const SKIPS_CI = /(?<=\[)(?:skip (?:ci|actions)|(?:ci|actions) skip|no ci)(?=\\?\])|^skip-checks(?=:)/gim;

/** An invisible joiner keeps the words from closing an issue or skipping CI. */
export function withoutCommands(text: string): string {
  return text
    .replace(ISSUE_VERB, (verb, next: string) => (NAMES_ISSUE.test(next) ? broken(verb) : verb))
    .replace(SKIPS_CI, broken);
}

/** Reads the same, and also notifies nobody. */
export function inert(text: string): string {
  return withoutCommands(printable(text)).replace(/(?<![a-z\d])@(?=[*_]*\w)/gi, '@\u2060');
}

/** The same for a commit. A package's scope and an address notify nobody, and tools read them. */
export function inertInCommit(text: string): string {
  return inert(text).replace(/@\u2060(?=[\w-]+\/\w|[\w-]+\.[\w.-]+>)/g, '@');
}

/** The issues that a task's author has said it closes. Code, quotations and denials say nothing. */
export function closedBy(text: string): string[] {
  const said = text
    .replace(/^\s*(`{3,}|~{3,})[^]*?(?:^\s*\1|(?![^]))|<!--[^]*?-->|`[^`\n]*`|^\s*>.*/gm, '')
    .replaceAll('**', '');
  const closing = new RegExp(
    String.raw`(?<!(?:\bnot|n['’]t|\bnever|\bpartly|\bpartially) (?:\w+ )?)${KEYWORD}:?[ \t]+(${REFERENCE})`,
    'gi',
  );
  return [...new Set([...said.matchAll(closing)].map(([, reference = '']) => reference))];
}

function broken(word: string): string {
  return `${word.slice(0, 1)}\u2060${word.slice(1)}`;
}

/** What follows the subject of a squash commit. Only the task's author closes an issue. */
export function squashBody({ body, closes = [], trailers = [] }: MergeRequest, ...more: string[]): string {
  const closing = closes.map((issue) => `Closes ${issue}`);
  return [inertInCommit(body), closing.join('\n'), [...trailers.map(inertInCommit), ...more].join('\n')]
    .filter(Boolean)
    .join('\n\n');
}
