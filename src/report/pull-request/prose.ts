import { inert } from '../../model/message/inert.ts';
import { fenced, printable } from '../../model/text/text.ts';
import { code } from '../markdown.ts';

const BLOCK = /^( *)(`{3,}|~{3,})[^`\n]*\n([^]*?)(?:^ *\2[`~]* *$|(?![^]))/gm;
const SPAN = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/g;

/**
 * An author's Markdown, with its paragraphs, lists, emphasis and code. It can make no heading, checkbox, table, image,
 * tag or disguised link, and it notifies nobody and closes nothing.
 */
export function prose(markdown: string): string {
  const text = printable(markdown);
  const parts: string[] = [];
  let from = 0;
  for (const block of text.matchAll(BLOCK)) {
    const [whole, indent = '', , inside = ''] = block;
    parts.push(paragraphs(text.slice(from, block.index)), fenced(inside.replace(new RegExp(`^${indent}`, 'gm'), '')));
    from = block.index + whole.length;
  }
  // A merge queue makes the description a commit's message, where code is no shelter.
  return inert([...parts, paragraphs(text.slice(from))].filter(Boolean).join('\n\n')).replace(
    /(?<=`)@\u2060(?=[\w-]+\/[\w./-]+`)/g,
    '@',
  );
}

function paragraphs(text: string): string {
  return text.trim().split('\n').map(line).join('\n');
}

function line(text: string): string {
  if (/^[\s>]*[-=:][-=:\s]*$/.test(text)) return '';
  const heading = /^ {0,3}#{1,6} +(.*?)[ #]*$/.exec(text)?.[1];
  if (heading !== undefined) return `\n**${inline(heading.replaceAll('**', ''))}**\n`;
  return inline(text.replace(/^(\s*(?:[-*+]|\d+[.)]) )\[[ xX]\] /, '$1'));
}

function inline(text: string): string {
  const escaped = (words: string): string =>
    words.replace(/[\\`[\]|~]|&(?=#?\w+;)|(?<!\S)#(?=#*(?:\s|$))/g, String.raw`\$&`).replaceAll('<', '&lt;');
  let [written, from] = ['', 0];
  for (const span of text.matchAll(SPAN)) {
    written += escaped(text.slice(from, span.index)) + code(span[2] ?? '');
    from = span.index + span[0].length;
  }
  return written + escaped(text.slice(from));
}
