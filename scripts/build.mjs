// Builds dist/: one bundle for the command and one for the job supervisor, each behind a small launcher that caches its
// bytecode. Within a bundle, a module behind a dynamic import is only evaluated when it is needed.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from './notices.mjs';
import { precompiledTemplates } from './precompiled-templates.mjs';
import { pureConstants } from './pure-constants.mjs';

/** `use` is what a launcher passes on: the name of its cache, and whether it may write one. `prelude` runs first. */
const ENTRIES = {
  orchestrator: {
    source: 'src/cli/main.ts',
    prelude: `const use = ['tick', 'run'].find((name) => process.argv.includes(name)) ?? 'other'; if (use === 'run') require('./src/os/frugal-v8.ts');`,
    use: `use, !process.argv.includes('--dry-run')`,
  },
  supervisor: {
    source: 'src/worker/main.ts',
    prelude: `require('./src/os/frugal-v8.ts');`,
    use: `process.argv[3]?.split('-')[1] ?? 'job', true`,
  },
};

/** Large libraries that few runs need. Each gets a file of its own, since a bundle is read whole on every start. */
const SET_APART = /^(?:@ai-sdk\/.+|undici|@ag-ui\/.+|@agentclientprotocol\/sdk|@octokit\/rest|@dagrejs\/dagre)$/;

const files = new Map([[resolve('dist/package.json'), '{ "type": "commonjs" }\n']]);
const libraries = new Map();
const inputs = new Set();
await Promise.all(Object.entries(ENTRIES).map(([name, entry]) => buildEntry(name, entry)));
await bundle({ entryPoints: Object.fromEntries(libraries), outdir: 'dist/bundles' });
files.set(resolve('dist/THIRD-PARTY-NOTICES.txt'), noticesFor(inputs));
writeChanges();

async function buildEntry(name, { source, prelude = '', use }) {
  const path = await bundle({
    entryPoints: { [name]: source },
    entryNames: '[name]-[hash]',
    outdir: 'dist/bundles',
    plugins: [
      { name: 'set-apart', setup: setApart },
      { name: 'no-p12', setup: withoutP12 },
      precompiledTemplates,
      pureConstants,
    ],
    define: { 'import.meta.url': '__packageUrl', 'import.meta.filename': '__filename' },
    banner: {
      js: "(function(require,__filename){'use strict';const module={},__packageUrl=require('url').pathToFileURL(require('path').join(__filename,'../../../package.json')).href;",
    },
    footer: { js: '})' },
  });
  const contents = `${prelude}require('./src/os/code-cache.ts').runBundle(require('node:path').join(__dirname, 'bundles', '${basename(path)}'), ${use});`;
  await bundle({
    stdin: { contents, resolveDir: '.' },
    outfile: `dist/${name}.js`,
    banner: { js: '#!/usr/bin/env node' },
  });
}

function setApart({ onResolve, onLoad }) {
  onResolve({ filter: SET_APART }, ({ path }) => ({ path, namespace: 'apart' }));
  onResolve({ filter: /./, namespace: 'apart' }, ({ path }) => ({ path, external: true }));
  onLoad({ filter: /./, namespace: 'apart' }, ({ path }) => {
    const name = path.replace('@', '').replaceAll('/', '-');
    libraries.set(name, path);
    // Imported straight from a source file, a CommonJS module would itself be taken for its default export.
    return { contents: `export * from './${name}.js'; export { default } from './${name}.js';` };
  });
}

/** secretlint's reader of .p12 files is five times the size of its rules, and the screen never gives it one. */
function withoutP12({ onResolve }) {
  onResolve({ filter: /^\.\/index-/ }, ({ kind, importer }) =>
    kind === 'dynamic-import' && importer.includes('secretlint') ? { external: true } : undefined,
  );
}

/** Adds esbuild's output to `files`, and returns the script's path. */
async function bundle(options) {
  const { outputFiles, metafile } = await build({
    bundle: true,
    minify: true,
    format: 'cjs',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    // Their notices are gathered from the packages themselves, and a comment that holds one is kept beside its bundle.
    legalComments: 'external',
    metafile: true,
    logLevel: 'warning',
    write: false,
    // Without templates, only regular expressions hold characters beyond ASCII, and there an escape means the same.
    supported: { 'dynamic-import': false, hashbang: false, 'template-literal': false },
    ...options,
  });
  for (const output of Object.values(metafile.outputs))
    for (const input of Object.keys(output.inputs)) inputs.add(input);
  for (const { path, text } of outputFiles) if (text !== '') files.set(path, path.endsWith('.js') ? ascii(text) : text);
  return outputFiles.find(({ path }) => path.endsWith('.js'))?.path;
}

/** One wider character would make V8 hold the whole source at two bytes each. */
function ascii(code) {
  return code.replace(/[\u0080-\uFFFF]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Jobs may be running from dist/, so no file is ever missing or half written, and unchanged bundles keep their caches. */
function writeChanges() {
  for (const [path, text] of files) {
    if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.${process.pid}`, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    renameSync(`${path}.${process.pid}`, path);
  }
  for (const name of readdirSync('dist/bundles')) {
    const path = resolve('dist/bundles', name);
    if (!files.has(path.replace(/\.cache$/, ''))) rmSync(path, { recursive: true, force: true });
  }
}
