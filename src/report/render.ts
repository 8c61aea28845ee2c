import { fenced, printable } from '../model/text/text.ts';
import { code, plain } from './markdown.ts';
import { template } from './template.ts';

const helpers = {
  plain: (text: string) => plain(text, 600),
  code,
  fenced: (text: string) => fenced(printable(text)),
  xml,
};

/** Fills one of the shipped templates. Nothing is escaped for it: text goes through `plain`, `code`, `fenced` or `xml`. */
export async function render(name: string, data: object): Promise<string> {
  return template(name)(data, { helpers });
}

function xml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
