import { cp, mkdtemp, readFile, realpath, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { git } from '../git/git.ts';
import { CONFIG_PATH } from '../config/location.ts';
import { packagePath } from '../os/package-files.ts';

/** Copies the example to a temporary repository with a remote of its own, and returns its checkout. */
export async function makeDemoRepository(): Promise<string> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'orchestrator-demo-')));
  const root = join(folder, 'split-bill');
  await cp(packagePath('examples', 'split-bill'), root, { recursive: true });
  const config = await readFile(join(root, CONFIG_PATH), 'utf8');
  const standIn = JSON.stringify(packagePath('examples', 'stand-in', 'agent.mjs'));
  await writeFile(
    join(root, CONFIG_PATH),
    config.replaceAll('../stand-in/agent.mjs', () => standIn),
  );
  // The example's commands say `node`, and mean the one that is running.
  process.env.PATH = `${dirname(process.execPath)}${delimiter}${process.env.PATH ?? ''}`;

  await git(folder, ['init', '--quiet', '--bare', '--initial-branch=main', 'origin.git']);
  for (const args of [
    ['init', '--quiet', '--initial-branch=main'],
    ['config', 'user.name', 'Demo'],
    ['config', 'user.email', 'demo@example.invalid'],
    ['config', 'core.autocrlf', 'false'],
    ['remote', 'add', 'origin', join(folder, 'origin.git')],
    ['add', '--all', '--force'],
    ['commit', '--quiet', '--no-gpg-sign', '--message', 'Start split-bill, with a roadmap'],
    ['push', '--quiet', 'origin', 'main'],
  ]) {
    await git(root, args);
  }
  return root;
}
