import { readFile } from 'node:fs/promises';
import Handlebars from 'handlebars';
import { fenced, printable } from '../model/text.ts';
import { packagePath } from '../os/package-files.ts';
import { code, plain } from './markdown.ts';

const helpers = {
  plain: (text: string) => plain(text, 600),
  code,
  fenced: (text: string) => fenced(printable(text)),
  xml,
};

/** Fills one of the shipped templates. Nothing is escaped for it: text goes through `plain`, `code`, `fenced` or `xml`. */
export async function render(template: string, data: object): Promise<string> {
  const source = await readFile(packagePath('templates', `${template}.hbs`), 'utf8');
  return Handlebars.compile(source, { noEscape: true, strict: true })(data, { helpers });
}

function xml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
