import { isCode } from './layouts.ts';

/** One token of an added line, swapped for another. */
export interface Fault {
  path: string;
  line: number;
  /** Where the token starts in the line. */
  column: number;
  token: string;
  swapped: string;
  /** Lower for a kind that says more when it goes unnoticed, and for the first fault of its line. */
  rank: number;
}

const MOST_FAULTS = 5;

const SWAPS: Record<string, string> = {
  '===': '!==',
  '!==': '===',
  '==': '!=',
  '!=': '==',
  '<': '>=',
  '>': '<=',
  '<=': '>',
  '>=': '<',
  '&&': '||',
  '||': '&&',
  and: 'or',
  or: 'and',
  '+': '-',
  '-': '+',
  '*': '+',
  '/': '*',
  '+=': '-=',
  '-=': '+=',
  true: 'false',
  false: 'true',
  True: 'False',
  False: 'True',
};

/** Comparisons, operators and constants. The spaces tell an operator from a pointer, a generic or a tag. */
const TOKENS = [
  /(?<![=!<>])[=!]==?(?![=>])|(?<=[\w)\]] )[<>]=?(?= )/,
  /(?<=[\w)\]] )(&&|\|\||and|or)(?= )/,
  /(?<=[\w)\]] )([-+]=?|[*/])(?= [\w(])/,
  /(?<![\w.])([tT]rue|[fF]alse)\b|(?<![\w.$#-])(0|[1-9]\d{0,8})(?![\w.])/,
];

/** A swap here would not compile, and so be caught by no test, or is in what no test should have to notice. */
const NOT_BEHAVIOUR =
  /^\s*(import|from|use|package|export \*|(export |pub )?(type|interface|trait)|impl|where|class|template|@|#|console\.(debug|warn|error)|log(ger|ging)?[.:])(\b|(?<=\W))|\b(dyn|impl) |\bfn \w+</;

/** What opens a string or a comment, and what closes it. */
const TEXT = /"""|'''|\/\*|\/\/|["'`#]/g;

/** Finds a fault of each kind in each of a run of added lines, the first of which has the number `first`. */
export function faultsIn(path: string, added: string[], first: number): Fault[] {
  if (!isCode(path)) return [];
  return withoutText(added).flatMap((code, at) => {
    if (NOT_BEHAVIOUR.test(code)) return [];
    // With a string beside it, a `+` joins, and in most languages a `-` would not compile.
    const usable = /["'`]/.test(code) ? code.replaceAll('+', ' ') : code;
    const matches = TOKENS.flatMap((pattern, kind) => {
      const match = pattern.exec(usable);
      return match ? { token: match[0], column: match.index, kind } : [];
    });
    return matches.map(({ token, column, kind }, nth) => {
      const swapped = SWAPS[token] ?? String(Number(token) + 1);
      return { path, line: first + at, column, token, swapped, rank: kind + nth * TOKENS.length };
    });
  });
}

/** The few that are tried: the best of each file in turn, and within a file those far apart. */
export function chooseFaults(byFile: Fault[][]): Fault[] {
  const spread = (at: number, count: number): number => at % Math.max(1, Math.floor(count / MOST_FAULTS));
  const ordered = byFile.flatMap((faults) =>
    faults
      .map((fault, at) => ({ fault, order: spread(at, faults.length) }))
      .toSorted((a, b) => a.fault.rank - b.fault.rank || a.order - b.order)
      .map(({ fault }, turn) => ({ fault, turn })),
  );
  return ordered
    .toSorted((a, b) => a.turn - b.turn || a.fault.rank - b.fault.rank)
    .slice(0, MOST_FAULTS)
    .map(({ fault }) => fault);
}

/** The file with the fault in it, and that line. Nothing if the file is not the UTF-8 text that the patch showed. */
export function withFault(
  bytes: Uint8Array,
  { line, column, token, swapped }: Fault,
): { bytes: Buffer; text: string } | undefined {
  const lines = Buffer.from(bytes).toString().split('\n');
  const old = lines[line - 1];
  if (!old?.startsWith(token, column) || !Buffer.from(lines.join('\n')).equals(bytes)) return undefined;
  const text = old.slice(0, column) + swapped + old.slice(column + token.length);
  return { bytes: Buffer.from(lines.with(line - 1, text).join('\n')), text: text.trim() };
}

/** The lines with spaces in place of their comments and of what is in their strings. */
function withoutText(lines: string[]): string[] {
  let closer: string | undefined;
  return lines.map((line) => {
    // The hunk may begin inside a comment.
    if (closer === undefined && /^\s*\*/.test(line)) return '';
    let code = '';
    while (code.length < line.length) {
      if (closer === undefined) {
        TEXT.lastIndex = code.length;
        const opening = TEXT.exec(line);
        if (!opening) return code + line.slice(code.length);
        code += line.slice(code.length, opening.index);
        if (opening[0] === '//' || opening[0] === '#') return code;
        closer = opening[0] === '/*' ? '*/' : opening[0];
        code += opening[0] === '/*' ? '  ' : opening[0];
      } else if (line.startsWith(closer, code.length)) {
        code += closer === '*/' ? '  ' : closer;
        closer = undefined;
      } else code += line[code.length] === '\\' ? '  ' : ' ';
    }
    if (closer === '"' || closer === "'") closer = undefined;
    return code;
  });
}
