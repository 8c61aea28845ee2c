import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

/** Imports a TypeScript module as one bundle, which runs about twice as fast as under the test runner. */
export async function importBundled(entry, plugins = []) {
  const folder = mkdtempSync(join(tmpdir(), 'orchestrator-sim-'));
  const outfile = join(folder, 'bundle.mjs');
  const banner = { js: "import{createRequire as __r}from'node:module';const require=__r(import.meta.url);" };
  try {
    await build({ entryPoints: [entry], outfile, bundle: true, format: 'esm', platform: 'node', banner, plugins });
    return await import(pathToFileURL(outfile).href);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
