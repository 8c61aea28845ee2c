import { namesSecret, type RunnableHarness } from '../config/agents/harnesses.ts';
import { needsOf } from './registry.ts';

/** What any program needs to find its tools, its home and the network. */
const BASIC = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|TMPDIR|XDG_\w+)$/,
  /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i,
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|AUTHOR_(NAME|EMAIL))$/,
];
/** Process-tree markers and the like. The dashboard's token would let an agent approve its own change. */
const OURS = /^ORCHESTRATOR_/;
const WINDOWS =
  /^(PATH|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|TEMP|TMP|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*|W6432))$/i;

/** The values of the variables that are the harness's own. Some name a file that it needs, such as a key. */
export function ownValues(harness: RunnableHarness, env: NodeJS.ProcessEnv): string[] {
  const listed = (harness.env ?? []).map((entry) => entry.split('=')[0]);
  const patterns = needsOf(harness, env).map(({ variables }) => variables);
  return Object.entries(env).flatMap(([name, value = '']) =>
    listed.includes(name) || patterns.some((pattern) => pattern?.test(name)) ? value : [],
  );
}

/** An agent's shell can read its whole environment, so it gets the least that works, and what `env` lists. */
export function environmentFor(harness: RunnableHarness, added: Record<string, string>): NodeJS.ProcessEnv {
  const listed = (harness.env ?? []).flatMap((entry): Array<[string, string]> => {
    const [name = '', ...parts] = entry.split('=');
    const value = parts.length > 0 ? parts.join('=') : process.env[name];
    return value === undefined ? [] : [[name, value]];
  });
  const own = needsOf(harness, { ...process.env, ...Object.fromEntries(listed) }).map(({ variables }) => variables);
  const patterns = [...BASIC, ...own, process.platform === 'win32' ? WINDOWS : undefined];
  const inherited = Object.entries(process.env).filter(([name]) =>
    OURS.test(name) ? !namesSecret(name) : patterns.some((pattern) => pattern?.test(name)),
  );
  return { ...Object.fromEntries([...inherited, ...listed]), ...added };
}
