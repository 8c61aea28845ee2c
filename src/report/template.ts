import { readFileSync } from 'node:fs';
import Handlebars from 'handlebars';
import { packagePath } from '../os/package-files.ts';

/** A shipped template, compiled. In the built program, scripts/precompiled-templates.mjs has done this beforehand. */
export function template(name: string): Handlebars.TemplateDelegate {
  const source = readFileSync(packagePath('templates', `${name}.hbs`), 'utf8');
  return Handlebars.compile(source, { noEscape: true, strict: true });
}
