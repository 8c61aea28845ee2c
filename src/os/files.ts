import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fsyncSync,
  linkSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { chmod, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../model/errors.ts';

// Small files are read and written with the synchronous calls. A task makes some 2,000 such calls, and each trip through
// Node's thread pool costs several times the CPU of the call itself.

/** Replaces a file whole or not at all. Unless it `mayBeLost`, as a cache may, that also holds across a power cut. */
export async function writeAtomic(path: string, data: string | Uint8Array, { mayBeLost = false } = {}): Promise<void> {
  await viaTemporary(path, data, (temporary) => renameFirmly(temporary, path), !mayBeLost);
  if (!mayBeLost) syncFolder(dirname(path));
}

/** Creates a file that is whole from its first instant. False if it already exists: exactly one racer wins. */
export async function createExclusive(path: string, data: string): Promise<boolean> {
  try {
    await viaTemporary(path, data, async (temporary) => linkSync(temporary, path));
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

export async function readIfPresent(path: string): Promise<string | undefined> {
  return ifPresent(() => readFileSync(path, 'utf8'));
}

/** For the program's own small files, where one that is cut short means the same as none. */
export async function readJsonIfWhole<T>(path: string): Promise<T | undefined> {
  const text = await readIfPresent(path);
  try {
    return text === undefined ? undefined : (JSON.parse(text) as T);
  } catch {
    return undefined;
  }
}

export async function listIfPresent(folder: string): Promise<string[]> {
  return ifPresent(() => readdirSync(folder)) ?? [];
}

export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    return passOverMissing(error);
  }
}

/** `unlessMissing` for a synchronous call. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    return passOverMissing(error);
  }
}

function passOverMissing(error: unknown): undefined {
  if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
  throw error;
}

/** Removes a folder. Symbolic links and junctions are unlinked, never followed. */
export async function removeTree(path: string): Promise<void> {
  if (!ifPresent(() => lstatSync(path, { throwIfNoEntry: false }))) return;
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 5 });
  await remove().catch(async (error: unknown) => {
    // Go's module cache, for one, makes its folders read-only.
    if (codeOf(error) !== 'EACCES' || !lstatSync(path).isDirectory()) throw error;
    await makeWritable(path);
    await remove();
  });
}

/** Runs `use` with a new folder in the system's temporary one, and removes that folder afterwards. */
export async function withTempFolder<T>(purpose: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), `orchestrator-${purpose}-`));
  try {
    return await use(folder);
  } finally {
    await removeTree(folder);
  }
}

/** The removal that failed may still be taking other folders away. */
async function makeWritable(folder: string): Promise<void> {
  await unlessMissing(chmod(folder, 0o700));
  for (const entry of (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? [])
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}

/** Whether Windows may have refused because a process has the file open, or works in the folder. */
export function isHeldOpen(error: unknown): boolean {
  return process.platform === 'win32' && ['EPERM', 'EBUSY', 'EACCES'].includes(codeOf(error) ?? '');
}

/** Windows refuses a rename while a reader or a virus scanner has the file open. */
export async function renameFirmly(from: string, to: string, attempts = 20): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (!isHeldOpen(error) || attempt === attempts) throw error;
      await sleep(attempt * 25);
    }
  }
}

async function viaTemporary(
  path: string,
  data: string | Uint8Array,
  use: (path: string) => Promise<void>,
  flush = true,
): Promise<void> {
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(temporary, data, { flag: 'wx', flush });
    await use(temporary);
  } finally {
    // It retries: on Windows, a virus scanner opens each new file.
    await removeTree(temporary);
  }
}

function syncFolder(path: string): void {
  if (process.platform === 'win32') return; // It cannot be done there.
  const folder = openSync(path, 'r');
  try {
    fsyncSync(folder);
  } catch {
    // Some network file systems refuse, and the rename has happened all the same.
  }
  closeSync(folder);
}
