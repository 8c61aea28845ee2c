import { join } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { readIfPresent } from '../os/files.ts';

/** What a repository's hooks enforce. Hooks are off for the orchestrator's commits, so checks must do it. */
export interface Hooks {
  checks: string[];
  /** Lines of hooks that no check could be made of. */
  unread: string[];
}

type Read = (file: string) => Promise<string>;

const HOOKS = ['pre-commit', 'pre-push'];
const RUNNER = /^(?:(?:npx|bunx|(?:pnpm|yarn|npm|bun)(?: exec| run)?)(?: --no(?:-install)?)?(?: --)? )?/;
const STAGED_FILES = ['.lintstagedrc', '.lintstagedrc.json', '.lintstagedrc.yaml', '.lintstagedrc.yml'];
/** A line that is only part of a script, or that wants what git gives a hook. */
const NOT_A_COMMAND =
  /^(if|then|else|elif|fi|for|while|do|done|case|esac|cd|export|[\w-]+\(\)|\w+=\S*$|[{}])(?![\w-])|\$|\\$|\bgit\b|--staged/;

/** Tools that take a quoted glob, each with what makes it report rather than rewrite. */
const CHECKING: Record<string, string> = {
  prettier: '--check --no-error-on-unmatched-pattern',
  eslint: '--no-error-on-unmatched-pattern',
  stylelint: '--allow-empty-input',
  markdownlint: '--ignore node_modules',
};

const strings = z.record(z.string(), z.union([z.string(), z.array(z.string())])).catch({});
const manifestSchema = z
  .object({ scripts: strings, 'lint-staged': strings, husky: z.object({ hooks: strings }).catch({ hooks: {} }) })
  .catch({ scripts: {}, 'lint-staged': {}, husky: { hooks: {} } });

/** Turns the hooks of pre-commit, husky and lefthook into commands that check a whole checkout. */
export async function detectHooks(root: string, files: string[]): Promise<Hooks> {
  const read: Read = async (file) => (files.includes(file) && (await readIfPresent(join(root, file)))) || '';
  const husky = await huskyChecks(read);
  const checks = [
    ...((await read('.pre-commit-config.yaml')) ? ['pre-commit run --all-files --show-diff-on-failure'] : []),
    ...husky.checks,
    ...(await lefthookChecks(read)),
  ];
  return { checks: [...new Set(checks)], unread: husky.unread };
}

async function huskyChecks(read: Read): Promise<Hooks> {
  const manifest = manifestSchema.parse(parsed(await read('package.json')));
  const scripts = await Promise.all(
    HOOKS.map(async (hook) => (await read(`.husky/${hook}`)) || String(manifest.husky.hooks[hook] ?? '')),
  );
  const own = await Promise.all(STAGED_FILES.map(async (file) => strings.parse(parsed(await read(file)))));
  const staged = [manifest['lint-staged'], ...own].flatMap((one) => Object.entries(one));

  const found: Hooks = { checks: [], unread: [] };
  for (const [at, script] of scripts.entries()) {
    const lines = script
      .split(/\n|&&/)
      .map((line) => line.trim())
      .filter((line) => line !== '' && !/^(#|\. |echo |set -|exit 0)/.test(line));
    // The lines of a script with branches mean nothing one by one.
    if (lines.some((line) => NOT_A_COMMAND.test(line))) found.unread.push(`.husky/${HOOKS[at]}`);
    else
      for (const line of lines) {
        const runs = String(manifest.scripts[line.replace(RUNNER, '')] ?? '');
        if (!/\blint-staged\b/.test(`${line} ${runs}`))
          found.checks.push(line.replace(/^(?!npm |npx |pnpm |yarn |bunx? |make |node |sh |bash |\.)/, 'npx --no -- '));
        else if (staged.length === 0) found.unread.push('lint-staged');
        else for (const [glob, commands] of staged) addStaged(found, glob, [commands].flat());
      }
  }
  return found;
}

/** In a clean checkout nothing is staged, so lint-staged itself would pass anything. */
function addStaged(found: Hooks, glob: string, commands: string[]): void {
  for (const command of commands.filter((one) => one !== 'git add')) {
    const [tool = '', ...flags] = command.replace(RUNNER, '').split(/\s+/);
    const kept = flags.filter((flag) => !/^(--write|-w|--fix|--check|--cache|--list-different|-l)$/.test(flag));
    const pattern = glob.includes('/') ? glob : `**/${glob}`;
    if (Object.hasOwn(CHECKING, tool))
      found.checks.push(['npx --no --', tool, CHECKING[tool], ...kept, `"${pattern}"`].join(' '));
    else found.unread.push(`lint-staged's ${command}`);
  }
}

async function lefthookChecks(read: Read): Promise<string[]> {
  const texts = await Promise.all(['lefthook.yml', 'lefthook.yaml', '.lefthook.yml', '.lefthook.yaml'].map(read));
  const settings = z
    .record(z.string(), z.unknown())
    .catch({})
    .parse(parsed(texts.find(Boolean) ?? ''));
  const program = (await read('package.json')).includes('lefthook"') ? 'npx --no -- lefthook' : 'lefthook';
  // A formatter in a hook rewrites files and succeeds, so the rewriting is what must fail.
  return HOOKS.filter((hook) => settings[hook]).map(
    (hook) => `${program} run ${hook} --all-files && git diff --exit-code HEAD`,
  );
}

/** JSON is YAML too. */
function parsed(text: string): unknown {
  try {
    return parse(text, { logLevel: 'silent' });
  } catch {
    return undefined;
  }
}
