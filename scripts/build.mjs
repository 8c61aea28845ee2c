// Builds dist/: one bundle for the command and one for the job supervisor, each behind a small launcher that caches its
// bytecode. Within a bundle, a module behind a dynamic import is only evaluated when it is needed.
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

const common = { bundle: true, minify: true, format: 'cjs', platform: 'node', target: 'node20', logLevel: 'warning' };

/** What each launcher passes on: the name of its cache, and whether it may write one. */
const ENTRIES = {
  orchestrator: {
    source: 'src/cli/main.ts',
    use: `process.argv.includes('tick') ? 'tick' : process.argv.includes('run') ? 'run' : 'other', !process.argv.includes('--dry-run')`,
  },
  supervisor: { source: 'src/worker/main.ts', use: `process.argv[3]?.split('-')[1] ?? 'job', true` },
};

rmSync('dist', { recursive: true, force: true });
await Promise.all(
  Object.entries(ENTRIES).map(async ([name, { source, use }]) => {
    const { metafile } = await build({
      ...common,
      entryPoints: { [name]: source },
      entryNames: '[name]-[hash]',
      outdir: 'dist/bundles',
      mainFields: ['module', 'main'],
      legalComments: 'external',
      metafile: true,
      supported: { 'dynamic-import': false, hashbang: false },
      define: { 'import.meta.url': '__packageUrl' },
      banner: {
        js: "(function(require,__filename){'use strict';const module={},__packageUrl=require('url').pathToFileURL(require('path').join(__filename,'../../../package.json')).href;",
      },
      footer: { js: '})' },
    });
    const bundle = basename(Object.keys(metafile.outputs).find((path) => path.endsWith('.js')));
    const contents = `require('./src/os/code-cache.ts').runBundle(require('node:path').join(__dirname, 'bundles', '${bundle}'), ${use});`;
    await build({
      ...common,
      stdin: { contents, resolveDir: '.' },
      outfile: `dist/${name}.js`,
      banner: { js: '#!/usr/bin/env node' },
    });
  }),
);
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
chmodSync('dist/orchestrator.js', 0o755);
