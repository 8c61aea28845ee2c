import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/**
 * Runs a bundle, which is ASCII, with the bytecode that an earlier run under this `use` compiled. Compiling is most of what a short
 * command costs, and Node 20 keeps no such cache itself. Where the folder cannot be written, it is only slower.
 */
export function runBundle(path: string, use: string, mayWrite: boolean): void {
  // The bundle's name holds its hash, and V8 rejects bytecode from another version of itself.
  const cache = join(`${path}.cache`, `${use}-${process.version}-${process.arch}`);
  const cachedData = attempt(() => readFileSync(cache));
  const script = new Script(readFileSync(path, 'latin1'), { filename: path, cachedData });
  if (mayWrite && (!cachedData || script.cachedDataRejected)) {
    // A first run fills other caches, with code that later ones would load for nothing. So it only leaves an empty file.
    process.once(
      'exit',
      (code) => code === 0 && attempt(() => save(cache, cachedData ? script.createCachedData() : '')),
    );
  }
  (script.runInThisContext() as (require: NodeJS.Require, path: string) => void)(createRequire(path), path);
}

function save(cache: string, bytecode: Buffer | string): void {
  mkdirSync(dirname(cache), { recursive: true });
  // V8 does not check bytecode for damage, so it must be on the disk, whole, before it has its name.
  writeFileSync(`${cache}.${process.pid}`, bytecode, { flush: true });
  renameSync(`${cache}.${process.pid}`, cache);
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
