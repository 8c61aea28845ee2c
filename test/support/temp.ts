import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { untilItWorks } from './wait.ts';

/** A folder that is removed when the test ends. */
export function tempDir() {
  const dir = realpathSync.native(mkdtempSync(join(tmpdir(), 'orchestrator-test-')));
  // A woken or scheduled tick may still be writing, and Node's own retries do not list the folder again.
  onTestFinished(() => untilItWorks(() => rmSync(dir, { recursive: true, force: true })));
  return dir;
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}
