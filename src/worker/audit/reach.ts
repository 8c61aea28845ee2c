// What a command runs, followed through shell scripts, make, just and the scripts of package.json.
import { posix } from 'node:path';
import { scriptsIn } from './manifests.ts';
import { isShellScript, programsOf, recipesOf, wordsOf } from './scripts.ts';

export interface Reach {
  /** The files that some line runs as its program. */
  programs: string[];
  /** The file names of all that a line names and that could be run, since any wrapper or variable may stand before one. */
  names: Set<string>;
  recipes: Recipe[];
}

/** A file of shell lines, and how to find those that the command runs. */
interface Recipe {
  path: string;
  /** Where its lines are run. */
  folder: string;
  linesIn: (text: string) => string;
}

type Read = (paths: string[]) => Promise<Map<string, string>>;

const DEPTH = 6;
const MOST_FILES = 200;
const RUNNABLE = /^[\w-]+$|\.((ba|z)?sh|py|[cm]?[jt]s|rb|pl|exs|jl|lua|R|tcl|ps1|bat|cmd|mk|just|sbatch|slurm)$/;
const RULE = /^@?([^\s:=#][^:=\n]*):(?!:?=)(.*)\n((?:[ \t].*\n|#.*\n|\n)*)/gm;

/** `packages` are the folders that a command which runs a whole workspace may run scripts in. */
export async function reachOf(commands: string[], packages: string[], read: Read): Promise<Reach> {
  const reach: Reach = { programs: [], names: new Set(), recipes: [] };
  const seen = new Set<string>();
  let scripts = commands.map((text) => ({ text, folder: '.', home: '.' }));
  for (let depth = 0; depth < DEPTH && scripts.length > 0; depth++) {
    const recipes: Recipe[] = [];
    for (const { text, folder, home } of scripts) {
      const lines = text.replace(/\\\r?\n/g, ' ').replace(/^\s*(#|@?echo\b[^;&|\n]*$).*/gm, '');
      reach.programs.push(...programsOf(lines, folder));
      let cwd = folder;
      for (const step of lines.split(/[;&|\n]+/)) {
        const words = wordsOf(step.replace(/^\s*[@+-]+/, '').replace(/\$[({]MAKE[)}]/g, 'make'));
        if (words[0] === 'cd') cwd = words[1]?.includes('$') ? home : posix.join(cwd, words[1] ?? '');
        const key = JSON.stringify([cwd, home, words]);
        if (words[0] === 'cd' || seen.has(key)) continue;
        seen.add(key);
        for (const name of runnablesIn(words)) reach.names.add(name);
        recipes.push(...scriptsNamed(words, cwd, home), ...rulesNamed(words, cwd));
        recipes.push(...packageScriptsNamed(words, cwd, packages));
      }
    }
    const inside = recipes.map(({ path }) => path).filter((path) => !/^(\.\.|\/|\w:)/.test(path));
    const texts = await read([...new Set(inside)].slice(0, MOST_FILES));
    reach.recipes.push(...recipes);
    scripts = recipes.flatMap(({ path, folder, linesIn }) => {
      const text = texts.get(path);
      return text === undefined ? [] : { text: linesIn(text), folder, home: posix.dirname(path) };
    });
  }
  return reach;
}

function runnablesIn(words: string[]): string[] {
  const module = words.includes('-m') ? after(words, /^-m$/)?.split('.').at(-1) : undefined;
  const names = words.map((word) => posix.basename(word)).filter((name) => RUNNABLE.test(name));
  return module === undefined ? names : [...names, `${module}.py`, '__main__.py'];
}

/** A path that begins with a variable, or with `$(dirname "$0")`, is looked for beside its script too. */
function scriptsNamed(words: string[], folder: string, home: string): Recipe[] {
  const [program] = programsOf(words.join(' '));
  return words
    .filter((word) => isShellScript(word) || (posix.extname(word) === '' && (word === program || word.includes('/'))))
    .map((word) => word.replace(/^\$[^/]*\//, ''))
    .flatMap((word) => [posix.join(folder, word), posix.join(home, word)])
    .filter((path) => posix.basename(path) !== '.' && !path.endsWith('/'))
    .map((path) => ({
      path,
      folder,
      linesIn: (text) => (isShellScript(path) || /^#!.*sh\b/.test(text) ? text : ''),
    }));
}

function rulesNamed(words: string[], cwd: string): Recipe[] {
  if (words[0] === 'include')
    return words.slice(1).map((name) => ({ path: posix.join(cwd, name), folder: cwd, linesIn: (text) => text }));
  const at = words.findIndex((word) => /^(g?make|just)$/.test(posix.basename(word)));
  if (at < 0) return [];
  const args = words.slice(at + 1);
  const folder = posix.join(cwd, after(args, /^(-C|--directory)$/) ?? '');
  const file = after(args, /^(-f|--(make|just)?file)$/);
  const names = file === undefined ? recipesOf(words[at]?.endsWith('just') ? 'just' : 'make') : [file];
  return names.map((name) => ({ path: posix.join(folder, name), folder, linesIn: (text) => linesOfRules(text, args) }));
}

/** The rules for these targets and for what they need, with all that is outside any rule. All of it, if none is found. */
function linesOfRules(file: string, targets: string[]): string {
  const text = `${file.replaceAll('\r\n', '\n').replaceAll('\\\n', ' ')}\n`;
  const rules = [...text.matchAll(RULE)];
  const wanted = new Set(targets);
  const lines: string[] = [];
  for (const target of wanted) {
    for (const [, , needs = '', body = ''] of rules.filter(([, names = '']) => wordsOf(names).includes(target))) {
      lines.push(`${/;(.*)/.exec(needs)?.[1] ?? ''}\n${body}`);
      for (const need of wordsOf(needs)) wanted.add(need);
    }
  }
  return lines.length === 0 ? text : [text.replace(RULE, ''), ...lines].join('\n');
}

function packageScriptsNamed(words: string[], cwd: string, packages: string[]): Recipe[] {
  if (!words.some((word) => /^(npm|pnpm|yarn|bun|turbo|run-[sp]|npm-run-all|--run)$/.test(word))) return [];
  const isWide = words.some((word) => /^(turbo|(--)?workspaces?|--filter|--recursive|-[wrF]|-ws)$/.test(word));
  const own = posix.join(cwd, after(words, /^(-C|--prefix|--dir|--cwd)$/) ?? '');
  const linesIn = (text: string): string =>
    Object.entries(scriptsIn(text))
      .filter(([name]) => words.includes(name) || words.includes(name.replace(/^(pre|post)/, '')))
      .map(([, command]) => String(command))
      .join('\n');
  return [own, ...(isWide ? packages : [])].map((folder) => ({
    path: posix.join(folder, 'package.json'),
    folder,
    linesIn,
  }));
}

function after(words: string[], flag: RegExp): string | undefined {
  return words.find((_, at) => flag.test(words[at - 1] ?? ''));
}
