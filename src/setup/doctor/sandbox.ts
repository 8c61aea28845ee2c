import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { SandboxConfig } from '../../config/sandbox.ts';
import type { Finding } from '../../model/finding.ts';
import { oneLine, plural, someOf } from '../../model/text/text.ts';
import { withTempFolder } from '../../os/files.ts';
import { bubblewrap, unconfinedNotice, whyNoSandbox } from '../../sandbox/bubblewrap.ts';
import { type Mount, mountAt } from '../../sandbox/mounts.ts';
import { listedPaths, sandboxMounts } from '../../sandbox/sandbox.ts';
import { type DoctorContext, fail, ok, warn } from './check.ts';

/** Each prints those of its arguments that it could write, or reach. They use nothing but the shell. */
const WRITE = 'for path; do if (true >"$path") 2>/dev/null; then printf "%s\\n" "$path"; fi; done';
const READ =
  'for path; do if [ -S "$path" ] || { [ -s "$path" ] && (true <"$path"); } 2>/dev/null; then printf "%s\\n" "$path"; fi; done';

type Attempt = (script: string, paths: string[]) => Promise<string[]>;

/** Makes the sandbox that a check would get, and tries in it what must work and what must not. */
export async function checkSandbox({ root, config }: DoctorContext): Promise<Finding[]> {
  const { sandbox, env_file, noSandbox } = config;
  if (noSandbox !== undefined) return [warn('sandbox', unconfinedNotice(noSandbox))];
  // A required sandbox that cannot work is an error in the config, and has been reported as that.
  if (!sandbox || whyNoSandbox() !== undefined) return [];
  return withTempFolder('probe', async (folder) => {
    const [cwd, artifacts, temp] = [join(folder, 'checkout'), join(folder, 'artifacts'), join(folder, 'tmp')];
    await mkdir(cwd);
    const mounts = await sandboxMounts(
      { sandbox, env_file },
      { root, cwd, temp, writable: [artifacts], env: process.env },
    );
    const [program = '', ...args] = bubblewrap(mounts, cwd);
    const attempt: Attempt = async (script, paths) => {
      const { stdout, stderr, failed } = await execa(program, [...args, '/bin/sh', '-c', script, 'sh', ...paths], {
        reject: false,
      });
      if (failed) throw new Error(`${oneLine(stderr)}. Check the paths under sandbox in the config`);
      return stdout.split('\n').filter(Boolean);
    };
    const secrets = await secretsIn(mounts);
    const faults = [
      ...(await tryWriting(attempt, mounts, [cwd, artifacts, '/tmp'], [root, dirname(root), homedir()])),
      ...(await attempt(READ, secrets)).map((path) => `${path} could be read`),
    ];
    const proof = `tried: it writes its own folders and not yours, and reads none of ${plural(secrets.length, 'hidden place')}`;
    return [
      faults.length > 0 ? fail('sandbox', `${faults.join('; ')}. Do not rely on it here`) : ok('sandbox', proof),
      ...missingPaths(root, sandbox),
    ];
  });
}

async function tryWriting(attempt: Attempt, mounts: Mount[], own: string[], owners: string[]): Promise<string[]> {
  const name = `.orchestrator-probe-${randomUUID()}`;
  const closed = [...new Set(owners)].filter((folder) => mountAt(mounts, folder)?.access !== 'write');
  const tried = [...own, ...closed].map((folder) => join(folder, name));
  const written = (await attempt(WRITE, tried)).map((path) => dirname(path));
  const reached = closed.filter((folder) => existsSync(join(folder, name)));
  for (const folder of reached) await rm(join(folder, name));
  return [
    ...own.filter((folder) => !written.includes(folder)).map((folder) => `${folder} could not be written`),
    ...reached.map((folder) => `${folder} could be written`),
  ];
}

/** One real file or socket for each hidden place that has any. */
async function secretsIn(mounts: Mount[]): Promise<string[]> {
  const sample = async (folder: string): Promise<string | undefined> => {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const hidden = entries.filter(({ name }) => mountAt(mounts, join(folder, name))?.access === 'hide');
    const file = hidden.find((entry) => entry.isFile() || entry.isSocket());
    const inner = hidden.find((entry) => entry.isDirectory());
    return file ? join(folder, file.name) : inner && sample(join(folder, inner.name));
  };
  const hidden = mounts.filter(({ access }) => access === 'hide');
  const samples = await Promise.all(hidden.map(async ({ path, folder }) => (folder ? sample(path) : path)));
  return samples.filter((path) => path !== undefined);
}

function missingPaths(root: string, sandbox: SandboxConfig): Finding[] {
  return (['write', 'read', 'hide'] as const).flatMap((key) => {
    const missing = sandbox[key].filter((path) => !listedPaths(root, [path]).some(existsSync));
    const message = `sandbox.${key} has no effect on what does not exist: ${someOf(missing)}. Create it, or mend its name`;
    return missing.length > 0 ? [warn('sandbox', message)] : [];
  });
}
