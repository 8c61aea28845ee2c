import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import Handlebars from 'handlebars';

/** An esbuild plugin that replaces src/report/template.ts, so that no tick loads or runs Handlebars' compiler. */
export const precompiledTemplates = {
  name: 'precompiled-templates',
  setup({ onLoad }) {
    onLoad({ filter: /src[\\/]report[\\/]template\.ts$/ }, () => {
      const entries = readdirSync('templates')
        .filter((file) => file.endsWith('.hbs'))
        .map((file) => {
          const spec = Handlebars.precompile(readFileSync(`templates/${file}`, 'utf8'), {
            noEscape: true,
            strict: true,
          });
          // oxlint-disable-next-line typescript/no-base-to-string, typescript/restrict-template-expressions -- it is source text, whatever its declared type
          return `${JSON.stringify(basename(file, '.hbs'))}: () => (${spec})`;
        });
      const contents = `import Handlebars from 'handlebars/runtime.js';
        const specs = { ${entries.join(',\n')} };
        export function template(name) { return Handlebars.template(specs[name]()); }`;
      return { contents };
    });
  },
};
