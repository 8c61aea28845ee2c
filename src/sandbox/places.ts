import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

// A place starts with `/`, `~` or a variable. One that ends in `/` is a folder that is made if it is to be written.

/** The owner's credentials, and the sockets that lend them out or start a program outside the sandbox. */
export const CREDENTIALS: string[] = [
  ['~/.ssh', '$SSH_AUTH_SOCK', '~/.gnupg', '$GNUPGHOME', '~/.netrc', '~/.password-store', '$XDG_DATA_HOME/keyrings'],
  ['~/.git-credentials', '$XDG_CONFIG_HOME/git/credentials'],
  ['~/.git-credential-cache', '$XDG_CACHE_HOME/git/credential', '~/.gcm'],
  ['$GH_CONFIG_DIR', '$XDG_CONFIG_HOME/gh', '$XDG_CONFIG_HOME/hub', '$XDG_CONFIG_HOME/glab-cli'],
  ['$GLAB_CONFIG_DIR', '$XDG_CONFIG_HOME/tea', '~/.tea', '$XDG_DATA_HOME/forgejo-cli'],
  ['$XDG_RUNTIME_DIR', '/run/user', '/run/docker.sock', '/run/podman', '/run/containerd', '~/.docker/desktop'],
  ['~/.docker/run', '/run/dbus', '/run/systemd/private'],
  [
    '~/.kube',
    '~/.docker/config.json',
    '~/.vault-token',
    '~/.terraform.d/credentials.tfrc.json',
    '~/.pgpass',
    '~/.my.cnf',
  ],
  ['~/.pypirc', '$CARGO_HOME/credentials.toml', '~/.gem/credentials', '$XDG_CACHE_HOME/huggingface/token'],
  ['~/.composer/auth.json', '$XDG_CONFIG_HOME/composer/auth.json', '~/.m2/settings-security.xml'],
  ['~/.bash_history', '~/.zsh_history', '$XDG_DATA_HOME/fish/fish_history'],
  ['~/.mozilla', '~/.thunderbird', '$XDG_CONFIG_HOME/google-chrome', '$XDG_CONFIG_HOME/chromium'],
].flat();

/** Logins for models. Each is hidden from all but the agent program whose state it shares a folder with. */
export const LOGINS: string[] = [
  ['~/.aws', '~/.azure', '$XDG_CONFIG_HOME/gcloud'],
  [
    '~/.claude/.credentials.json',
    '~/.claude.json',
    '~/.codex/auth.json',
    '$XDG_DATA_HOME/opencode/auth.json',
    '~/.omp/agent',
  ],
  [
    '~/.gemini/oauth_creds.json',
    '~/.qwen/oauth_creds.json',
    '~/.copilot/config.json',
    '$XDG_CONFIG_HOME/cursor/auth.json',
  ],
].flat();

/** Settings that tools need, and that may also hold a token. They are shown without it. */
export const MAY_HOLD_TOKENS: string[] = [
  ['~/.npmrc', '~/.yarnrc.yml', '~/.pip/pip.conf', '$XDG_CONFIG_HOME/pip/pip.conf'],
  ['~/.m2/settings.xml', '$GRADLE_USER_HOME/gradle.properties', '~/.nuget/NuGet/NuGet.Config', '~/.bundle/config'],
  ['~/.gitconfig', '$XDG_CONFIG_HOME/git/config'],
  ['~/.bashrc', '~/.bash_profile', '~/.profile', '~/.zshrc', '~/.zshenv'],
].flat();

/** What stays read-only in a writable state folder, since the owner's own sessions would later run it or obey it. */
export const SETTINGS: string[] = [
  ['settings.json', 'config.toml', 'opencode.json', 'opencode.jsonc', 'hooks', 'hooks.json', 'commands', 'agents'],
  ['CLAUDE.md', 'AGENTS.md', 'GEMINI.md', 'QWEN.md', 'init.d', 'init.gradle', 'gradle.properties'],
].flat();

/** Where package managers keep what they download, by the program that does. Folders of installed programs are left out. */
export const PACKAGE_STATE: Record<string, string[]> = {
  npm: ['~/.npm/', '$npm_config_cache/', '$NPM_CONFIG_CACHE/'],
  pnpm: ['$XDG_DATA_HOME/pnpm/store/', '$PNPM_HOME/store/', '$XDG_STATE_HOME/pnpm/'],
  yarn: ['~/.yarn/berry/', '$YARN_CACHE_FOLDER/'],
  bun: ['~/.bun/install/cache/'],
  pip: ['$PIP_CACHE_DIR/'],
  uv: ['$XDG_DATA_HOME/uv/python/', '$UV_CACHE_DIR/'],
  pipenv: ['$XDG_DATA_HOME/virtualenvs/'],
  conda: ['~/.conda/'],
  cargo: ['$CARGO_HOME/registry/', '$CARGO_HOME/git/', '$CARGO_HOME/.package-cache', '$CARGO_HOME/.global-cache'],
  go: ['$GOPATH/pkg/', '$GOMODCACHE/', '$GOCACHE/'],
  java: ['~/.m2/repository/', '~/.m2/wrapper/', '$GRADLE_USER_HOME/'],
  sbt: ['~/.ivy2/', '~/.sbt/'],
  dotnet: ['~/.nuget/', '~/.dotnet/', '$XDG_DATA_HOME/NuGet/'],
  bundle: ['~/.bundle/cache/', '~/.gem/', '$XDG_DATA_HOME/gem/'],
  composer: ['~/.composer/cache/'],
  mix: ['~/.hex/', '~/.mix/'],
  dart: ['~/.pub-cache/'],
  cabal: ['~/.cabal/packages/', '~/.cabal/store/'],
  stack: ['~/.stack/'],
  conan: ['~/.conan2/'],
  ccache: ['~/.ccache', '$CCACHE_DIR/'],
};

/** What most other tools write to: pip, Go's builds, Poetry, Playwright. */
export const CACHES = '$XDG_CACHE_HOME/';

const DEFAULTS: Record<string, string> = {
  XDG_CACHE_HOME: '.cache',
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
  CARGO_HOME: '.cargo',
  GOPATH: 'go',
  GRADLE_USER_HOME: '.gradle',
};

/** The path of a place, unless it starts with a variable that is not set. */
export function pathOf(place: string, env: NodeJS.ProcessEnv): string | undefined {
  const [, start, rest = ''] = /^(?:~|\$(\w+))(.*)/.exec(place) ?? [];
  if (place.startsWith('/')) return place;
  const home = env.HOME || homedir();
  const usual = start === undefined ? '' : DEFAULTS[start];
  const folder = (start && env[start]) || (usual === undefined ? '' : join(home, usual));
  return isAbsolute(folder) ? join(folder, rest).replace(/(?<=.)\/$/, '') : undefined;
}
