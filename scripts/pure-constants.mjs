import { readFileSync } from 'node:fs';
import { parse } from 'acorn';
import { transform } from 'esbuild';

/**
 * An esbuild plugin that marks the constants of src/model and src/config as free of side effects, which those layers are.
 * A bundle then drops the schemas that it never uses, and a job does not build them for the sake of a helper beside them.
 */
export const pureConstants = {
  name: 'pure-constants',
  setup({ onLoad }) {
    onLoad({ filter: /src[\\/](model|config)[\\/].*\.ts$/ }, async ({ path }) => {
      if (path.includes('node_modules')) return undefined;
      let { code } = await transform(readFileSync(path, 'utf8'), { loader: 'ts' });
      const values = parse(code, { ecmaVersion: 'latest', sourceType: 'module' })
        .body.flatMap((statement) => (statement.declaration ?? statement).declarations ?? [])
        .map(({ init }) => init)
        .filter((value) => ['CallExpression', 'ObjectExpression', 'ArrayExpression'].includes(value?.type));
      for (const { start, end } of values.toReversed())
        code = `${code.slice(0, start)}/* @__PURE__ */ (() => (${code.slice(start, end)}))()${code.slice(end)}`;
      return { contents: code };
    });
  },
};
