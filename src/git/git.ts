import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { simpleGit } from 'simple-git';
import { messageOf } from '../model/errors.ts';
import { MINUTE } from '../model/time.ts';
import { isOnOurRef, lockInTheWay, outlastLock } from './dead-locks.ts';

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** How long git may be silent. */
  timeout?: number;
  /** The answer holds for as long as a job runs, so a job asks only once. */
  lasting?: boolean;
}

export interface GitResult {
  code: number;
  stdout: string;
  bytes: Buffer;
  stderr: string;
}

/** Variables that say which repository or author is meant. Inherited from a hook or an agent, they would mislead. */
const MISLEADING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX|CONFIG_PARAMETERS)$/i;

const HOOK_EVENTS = [
  'reference-transaction',
  'post-index-change',
  'pre-push',
  'post-checkout',
  'post-merge',
  'pre-auto-gc',
];

/** These override the owner's, whose settings are made for a person at a terminal. */
const SETTINGS = [
  // Hooks may be slow, and a change can edit them.
  'core.hooksPath=/dev/null',
  // Newer gits also run the hooks that the config defines. These are all the events that our commands raise.
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
  'maintenance.auto=false',
  // A command does only what it says: it publishes no tag, and enters no submodule.
  'push.followTags=false',
  'push.recurseSubmodules=no',
  'submodule.recurse=false',
  // Nobody is there to answer an objection.
  'core.longpaths=true',
  'core.safecrlf=false',
  'merge.verifySignatures=false',
  // A program reads the output.
  'core.quotePath=false',
  'color.ui=false',
  'log.showSignature=false',
  'i18n.commitEncoding=UTF-8',
  'i18n.logOutputEncoding=UTF-8',
];

/** Starts a comparison of two trees. Without the flag, `ignore = all` in `.gitmodules` would hide a submodule's move. */
export const DIFF_TREE: string[] = ['diff-tree', '-r', '--ignore-submodules=none'];

/** For a command on a folder's files. The owner's values of these would leave files out, or overlook edits. */
export const EVERY_FILE: string[] = [
  'core.sparseCheckout=false',
  'index.sparse=false',
  'core.splitIndex=false',
  'core.fsmonitor=false',
  'core.untrackedCache=false',
  'core.ignoreStat=false',
  'core.trustctime=true',
  'core.checkStat=default',
  'core.bare=false',
].flatMap((setting) => ['-c', setting]);

const running = new AbortController();
setMaxListeners(0, running.signal);

/** Interrupts every git command of this process, for a process that is about to exit. */
export function interruptGit(): void {
  running.abort();
}

/** Runs git and returns its output without the final line end. Any exit code but 0 throws. */
export async function git(dir: string, args: string[], options: GitOptions = {}): Promise<string> {
  const result = await tryGit(dir, args, options);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout.replace(/\r?\n$/, '');
}

/** For the commands that answer by exit code: 0 is yes, 1 is no, and anything else throws. */
export async function gitSays(dir: string, args: string[], options: GitOptions = {}): Promise<boolean> {
  const result = await tryGit(dir, args, options);
  if (result.code !== 0 && result.code !== 1) throw gitFailure(args, result);
  return result.code === 0;
}

/** The entries of a command run with `-z`. */
export async function gitList(dir: string, args: string[], options: GitOptions = {}): Promise<string[]> {
  return (await git(dir, args, options)).split('\0').filter((entry) => entry !== '');
}

const LONGEST_KEPT = 2 ** 20;
let answers: Map<string, GitResult> | undefined;

/** For a job's supervisor. A process that lives longer would keep them for ever, and miss the owner's changes of settings. */
export function keepLastingAnswers(): void {
  answers = new Map();
}

/** Whether these name objects by their ids, and so always the same ones. */
export function areIds(...names: string[]): boolean {
  return names.every((name) => /^[0-9a-f]{40,64}$/.test(name));
}

/** Runs git, whatever its exit code. */
export async function tryGit(dir: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  if (!answers || !options.lasting) return pastDeadLocks(dir, args, options);
  const question = [dir, ...args, options.input].join('\0');
  const result = answers.get(question) ?? (await pastDeadLocks(dir, args, options));
  if (result.stderr === '' && result.bytes.length < LONGEST_KEPT) answers.set(question, result);
  return result;
}

/** Runs git, and again when a lock file that a killed git left was in its way. One kill can leave a few. */
async function pastDeadLocks(dir: string, args: string[], options: GitOptions): Promise<GitResult> {
  for (let tries = 1; ; tries++) {
    const result = await runGit(dir, args, options);
    const lock = result.code !== 0 && tries < 5 && lockInTheWay(dir, result.stderr);
    if (!lock) return result;
    // An index that is named outright is a task's. The owner's own locks are theirs to judge.
    if (lock !== `${options.env?.['GIT_INDEX_FILE']}.lock`) {
      const common = await runGit(dir, ['rev-parse', '--git-common-dir'], {});
      if (common.code !== 0 || !(await isOnOurRef(lock, resolve(dir, common.stdout.trim())))) return result;
    }
    await outlastLock(lock);
  }
}

/** The environment of every git process, also of those that are started without simple-git. */
export function gitEnvironment(more?: GitOptions['env']): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !MISLEADING.test(name))),
    GIT_TERMINAL_PROMPT: '0',
    GCM_INTERACTIVE: 'never',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_LITERAL_PATHSPECS: '1',
    LC_ALL: 'C',
    // This is how git itself hands `-c` on. As arguments, simple-git would parse and vet them all on every call.
    GIT_CONFIG_PARAMETERS: SETTINGS.map((setting) => `'${setting}'`).join(' '),
    ...more,
  };
}

async function runGit(dir: string, args: string[], options: GitOptions): Promise<GitResult> {
  const env = gitEnvironment(options.env);
  const timeout = options.timeout ?? 10 * MINUTE;
  let result: GitResult | undefined;
  await simpleGit({
    baseDir: dir,
    // The environment is the owner's own, and may hold what git needs to reach the remote.
    allowEnvironment: Object.keys(env),
    allowConfig: ['*'],
    unsafe: {
      allowUnsafeConfigEnvCount: true,
      allowUnsafeHooksPath: true,
      allowUnsafeMergeDriver: true,
      allowAbbreviatedOptions: true,
    },
    abort: running.signal,
    input: () => options.input,
    timeout: { block: timeout },
    // An ssh connection that is kept for reuse holds the output open after git has ended.
    completion: { onClose: true, onExit: 5000 },
    // simple-git resolves on a silent failure and rejects on a noisy one, so the exit code is taken here instead.
    errors: (_error, { exitCode, stdOut, stdErr }) => {
      const bytes = Buffer.concat(stdOut);
      const stderr = Buffer.concat(stdErr).toString() || (exitCode >= 0 ? '' : 'it was ended');
      result = { code: exitCode ?? -1, bytes, stdout: bytes.toString(), stderr };
      return undefined;
    },
  })
    .env(env)
    // simple-git waits 50 ms more for a command that printed nothing, although its output has closed.
    .outputHandler((_command, stdout) => stdout.once('end', () => stdout.emit('data', Buffer.alloc(0))))
    .raw(args)
    .catch((error: unknown) => {
      result = { code: -1, bytes: Buffer.alloc(0), stdout: '', stderr: messageOf(error) };
    });
  return result ?? { code: -1, bytes: Buffer.alloc(0), stdout: '', stderr: 'it did not run' };
}

/** Git ran to its end, and said no. */
export class GitRefusal extends Error {}

export function gitFailure(args: string[], { code, stdout, stderr }: GitResult): Error {
  if (stderr.includes('spawn git ENOENT'))
    return new Error('git is not on PATH. Install git, or add its folder to PATH.');
  const said = (stderr.trim() || stdout.trim() || `exit ${code}`).replace(/^hint:.*\n?/gm, '').trim();
  const message = `git ${args[0]} failed: ${withoutCredentials(said)}`;
  return code > 0 ? new GitRefusal(message) : new Error(message);
}

/** A remote's URL may carry a password or a token. */
export function withoutCredentials(text: string): string {
  return text.replace(/(\bhttps?:\/\/)[^/\s]*@/gi, '$1');
}
