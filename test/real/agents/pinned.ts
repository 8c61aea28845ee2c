import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { waitForLock } from '../../../src/os/locks/lock.ts';
import { whyNoSandbox } from '../../../src/sandbox/bubblewrap.ts';
import { needing } from '../../support/component.ts';
import { tempDir } from '../../support/temp.ts';

const here = import.meta.dirname;
export const MODULES = join(here, 'node_modules');

/** The only programs of this machine that an agent can find. */
const TOOLS = 'sh bash env git ip unshare cat ls sleep touch mkdir grep sed tee uname dirname basename bwrap'.split(
  ' ',
);

const confinable =
  process.platform === 'linux' && spawnSync('unshare', ['-rn', 'ip', 'link', 'set', 'lo', 'up']).status === 0;

const installed = confinable && (await install());

/** `test`, for tests that run the pinned programs. */
export const withAgents = needing('A network namespace with the pinned agent programs', installed);
export const withSandboxedAgents = needing(
  'bubblewrap with the pinned agent programs',
  installed && whyNoSandbox() === undefined,
);

/**
 * Runs a script of this folder in a network namespace that has only loopback, with an empty environment and a
 * temporary home. It gets `input` on standard input, and its last line of output is returned. Both are JSON.
 */
export async function confined(script: string, input: object) {
  const home = tempDir();
  const bin = join(home, 'bin');
  mkdirSync(bin);
  for (const tool of TOOLS.filter(locate)) symlinkSync(locate(tool), join(bin, tool));
  symlinkSync(process.execPath, join(bin, 'node'));
  mkdirSync(join(home, 'tmp'));

  // Built beside the pinned packages, so that it can import them.
  const bundle = join(MODULES, '.cache', `${basename(script)}-${process.pid}.mjs`);
  await build({
    entryPoints: [join(here, script)],
    outfile: bundle,
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: ['@langchain/*', '@ag-ui/langgraph'],
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  });
  const { stdout } = await execa(
    join(bin, 'unshare'),
    ['-rn', 'sh', '-c', 'ip link set lo up && exec node "$0"', bundle],
    {
      cwd: home,
      env: { HOME: home, PATH: bin, TMPDIR: join(home, 'tmp'), TZ: 'UTC' },
      extendEnv: false,
      input: JSON.stringify({ ...input, modules: MODULES }),
    },
  );
  return JSON.parse(stdout.split('\n').at(-1)!);
}

function locate(tool: string) {
  const folders = [...process.env.PATH!.split(delimiter), '/usr/sbin', '/sbin'];
  return folders.map((folder) => join(folder, tool)).find((path) => existsSync(path))!;
}

/** No install script runs: the tests call each package's binary where npm puts it. */
async function install() {
  const lock = join(here, '../../../node_modules/.cache/pinned-agents');
  const release = await waitForLock(lock, { purpose: 'install' }, AbortSignal.timeout(900_000));
  try {
    const stamp = join(MODULES, '.installed');
    const wanted = readFileSync(join(here, 'package-lock.json'), 'utf8');
    if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return true;
    // It follows the lock file as `npm ci` does, but does not insist on other platforms' packages being listed there.
    const npm = await execa('npm', ['install', '--no-save', '--ignore-scripts', '--no-audit', '--no-fund'], {
      cwd: here,
      reject: false,
    });
    if (npm.failed) console.warn(npm.stderr);
    else writeFileSync(stamp, wanted);
    return !npm.failed;
  } finally {
    await release?.();
  }
}
