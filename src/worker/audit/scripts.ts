import { posix } from 'node:path';

const INTERPRETER =
  /^(node|sh|bash|zsh|pwsh|python[\d.]*|ruby|perl|elixir|tsx|bun|deno|npx|uv|run|exec|env|\.|source)$/;

/** Names that say "this tests", as opposed to the program that is being tested or its build. */
const ABOUT_TESTING = /test|spec|check|lint|cover|verif|pro(ve|of)|smoke|(^|\W)(ci|unit|e2e)\b/i;

export function isAboutTesting(text: string): boolean {
  return ABOUT_TESTING.test(text);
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

/**
 * The programs of a proof or of the hardware command that are its judges. Any other may be the very program that the
 * task is to change, which is run with arguments or has its output read.
 */
export function judgesOf(command: string): string[] {
  const isAlone = (program: string): boolean =>
    command
      .split(/&&|;|\n/)
      .some((step) => !step.includes('|') && wordsOf(step).at(-1)?.endsWith(posix.basename(program)));
  return programsOf(command).filter(
    (program) => isAboutTesting(program) || /measure|bench/i.test(program) || isAlone(program),
  );
}
