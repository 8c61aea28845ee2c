import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import MarkdownIt from 'markdown-it';

export const ROOT = resolve(import.meta.dirname, '../..');

/** The Markdown tokens of a page, whose path is from the project's root. */
export const tokensOf = (page: string) => new MarkdownIt().parse(readFileSync(resolve(ROOT, page), 'utf8'), {});

/** The text of each of a page's code blocks in this language. */
export const examples = (page: string, language: string) =>
  tokensOf(page)
    .filter(({ type, info }) => type === 'fence' && info === language)
    .map(({ content }) => content);
