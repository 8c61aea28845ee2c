import { once } from 'node:events';
import {
  appendFileSync,
  chownSync,
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { until } from '../support/wait.ts';

const PROGRAM = resolve('node_modules/.cache/gitea/bin/gitea');
const NOBODY = 65_534;
const USERS = ['owner', 'writer', 'stranger'] as const;

/** The server's own SSH key, and a public key whose signatures it accepts. */
interface Signing {
  key: string;
  trusted: string;
}

export type User = (typeof USERS)[number];
export type GiteaServer = Awaited<ReturnType<typeof startGitea>>;

export const giteaInstalled = existsSync(PROGRAM);

/** The real server on loopback, in a folder of its own, with nothing turned on that would reach the network. */
export async function startGitea({ signing }: { signing?: Signing } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'orchestrator-gitea-'));
  const config = join(dir, 'app.ini');
  writeFileSync(config, settings(dir) + (signing ? signingSettings(dir, signing) : ''));

  // Gitea refuses to run as root, and another user may have no way into root's folders.
  const root = process.getuid?.() === 0;
  const program = root ? join(dir, 'gitea') : PROGRAM;
  if (root) {
    copyFileSync(PROGRAM, program);
    for (const path of [dir, ...readdirSync(dir).map((name) => join(dir, name))]) chownSync(path, NOBODY, NOBODY);
  }
  const env = { HOME: dir, GITEA_WORK_DIR: dir, USER: 'gitea', PATH: `${dirname(PROGRAM)}:/usr/bin:/bin` };
  const options = { cwd: dir, env, extendEnv: false, ...(root && { uid: NOBODY, gid: NOBODY }) };
  const gitea = (...args: string[]) => execa(program, ['--config', config, ...args], options);

  await gitea('migrate');
  const tokens = {} as Record<User, string>;
  for (const user of USERS) {
    const account = ['--username', user, '--email', `${user}@example.invalid`, '--random-password'];
    const { stdout } = await gitea(
      'admin',
      'user',
      'create',
      ...account,
      '--must-change-password=false',
      '--access-token',
    );
    tokens[user] = /\b[0-9a-f]{40}\b/.exec(stdout)![0];
  }
  // Chosen last, since another test may take a port that stays free for long.
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  appendFileSync(config, `\n[server]\nHTTP_PORT = ${port}\nROOT_URL = ${origin}/\n`);
  const server = gitea('web');
  const ended = server.catch((error: unknown) => error);
  await until(async () => {
    if (server.exitCode !== null) throw await ended;
    return (await fetch(`${origin}/api/healthz`).catch(() => undefined))?.ok;
  }, 'Gitea to start');

  async function call(user: User, method: string, path: string, body?: unknown) {
    const headers = { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' };
    const reply = await fetch(`${origin}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  async function scopedToken(scope: string) {
    const flags = ['--username', 'owner', '--token-name', scope, '--scopes', scope, '--raw'];
    return /\b[0-9a-f]{40}\b/.exec((await gitea('admin', 'user', 'generate-access-token', ...flags)).stdout)![0];
  }

  async function stop() {
    server.kill('SIGKILL');
    await ended;
    rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  }
  return { origin, tokens, call, scopedToken, stop };
}

function settings(dir: string) {
  const off = ['cron', 'cron.update_checker', 'mirror', 'mailer', 'oauth2', 'actions', 'packages'];
  return `
[server]
HTTP_ADDR = 127.0.0.1
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[repository]
DISABLE_MIGRATIONS = true
[log]
LEVEL = Warn
${off.map((section) => `[${section}]\nENABLED = false`).join('\n')}
`;
}

/** It signs a merge only if all of the pull request's commits are signed. */
function signingSettings(dir: string, { key, trusted }: Signing) {
  for (const ending of ['', '.pub']) copyFileSync(key + ending, join(dir, `key${ending}`));
  return `[repository.signing]
SIGNING_FORMAT = ssh
SIGNING_KEY = ${dir}/key.pub
SIGNING_NAME = Gitea
SIGNING_EMAIL = gitea@example.invalid
MERGES = commitssigned
TRUSTED_SSH_KEYS = ${trusted}
`;
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
