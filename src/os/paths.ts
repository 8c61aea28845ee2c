import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';

/** A path from the config: from the home folder with `~/`, else from the repository's top. */
export function configuredPath(root: string, path: string): string {
  return /^~[\\/]/.test(path) ? join(homedir(), path.slice(2)) : resolve(root, path);
}

/** The folders of PATH that mean the same wherever a program starts. */
export function pathFolders(): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, '$1'));
  return [...new Set(folders.filter(isAbsolute).map((folder) => resolve(folder)))];
}

/** Where a program is on PATH. It is not run. */
export function findProgram(name: string): string | undefined {
  const endings = process.platform === 'win32' ? (process.env.PATHEXT ?? '.EXE;.CMD').split(';') : [''];
  return pathFolders()
    .flatMap((folder) => endings.map((ending) => join(folder, name + ending)))
    .find(isExecutable);
}

/** One of Windows' own programs, which a scheduler's or an agent's PATH may not lead to. */
export function systemProgram(name: string): string {
  return join(process.env.SystemRoot ?? String.raw`C:\Windows`, 'System32', name);
}

/** The command that has Windows' own PowerShell run a script. */
export function powerShell(script: string): [program: string, ...args: string[]] {
  return [systemProgram('WindowsPowerShell/v1.0/powershell.exe'), '-NoProfile', '-NonInteractive', '-Command', script];
}

/** False also for text that could be no path. */
export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
