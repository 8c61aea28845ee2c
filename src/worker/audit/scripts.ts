import { posix } from 'node:path';

const INTERPRETER =
  /^(node|sh|bash|zsh|pwsh|python[\d.]*|ruby|perl|elixir|tsx|bun|deno|npx|uv|run|exec|env|\.|source)$/;

/** Names that say "this tests", as opposed to the program that is being tested or its build. */
const ABOUT_TESTING =
  /^(pre|post)?((run|self|unit|smoke|doc|py|vi|nex|c|go)?test(s|ing|sum|suite|runner)?|r?specs?|(type)?check(s|er)?|(es|ox|py|style)?lint(er)?|cover(age)?|verif(y|ier|ication)|prove|proofs?|accept(ance)?|smoke|ci|unit|e2e)\d*$/;
const ABOUT_MEASURING = /^(measure(ments?)?|bench(es|marks?)?)\d*$/;

export function isAboutTesting(text: string): boolean {
  return hasWord(text, ABOUT_TESTING);
}

/** Whether a program's name says that it judges. Any other may be the very program that the task is to change. */
export function isJudge(program: string): boolean {
  return isAboutTesting(program) || hasWord(program, ABOUT_MEASURING);
}

function hasWord(text: string, word: RegExp): boolean {
  return text.split(/[^a-zA-Z\d]+|(?<=[a-z])(?=[A-Z])/).some((one) => word.test(one.toLowerCase()));
}

export function wordsOf(command: string): string[] {
  return command
    .split(/[\s"'=;&|()]+/)
    .flatMap((word) => (word === '' ? [] : posix.normalize(word.replaceAll('\\', '/'))));
}

/** The files that a shell line runs, such as `run.js` in `cd web && node run.js src/a.js`. Its arguments are not. */
export function programsOf(command: string, from = '.'): string[] {
  let folder = from;
  return command.split(/[;&|\n]+/).flatMap((step) => {
    const words = wordsOf(step.replace(/^\s*[@-]+|(^|\s)\w+=\S*/g, ''));
    if (words[0] === 'cd') {
      folder = posix.join(folder, words[1] ?? '');
      return [];
    }
    const program = words.find(
      (word) => !word.startsWith('-') && !INTERPRETER.test(posix.parse(word).base.replace(/\.exe$/, '')),
    );
    return program === undefined ? [] : posix.join(folder, program);
  });
}

/** The files of shell lines that a program runs: a shell script itself, or what `make` and `just` read. */
export function recipesOf(program: string): string[] {
  if (posix.isAbsolute(program) || program.startsWith('..')) return [];
  const { dir, base } = posix.parse(program);
  if (base === 'make') return ['GNUmakefile', 'makefile', 'Makefile'].map((name) => posix.join(dir, name));
  if (base === 'just') return ['justfile', 'Justfile'].map((name) => posix.join(dir, name));
  return isShellScript(program) ? [program] : [];
}

export function isShellScript(path: string): boolean {
  return /\.(ba)?sh$/.test(path);
}

/** The programs of a proof that are its judges. */
export function judgesOf(command: string): string[] {
  return programsOf(command).filter(isJudge);
}
