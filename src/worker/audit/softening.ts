// Edits that make a check or a test demand less, in ways that no run shows for as long as all passes.
import { caseName, codeIn, countTests, ignoresFailure, withoutIgnoring } from './test-lines.ts';

/** The lines that one hunk of a patch takes out, and those that it puts in their place. */
export interface Hunk {
  removed: string[];
  added: string[];
}

const THRESHOLD =
  /\b(lines|branches|functions|statements|fail[-_]under(?:-\w+)?|threshold|minimum(?:_coverage)?)\b[\s"'=:>]+(\d+(?:\.\d+)?)/gi;
const STOPS_AT_FAILURE = /^\s*set -\w*e/;
const IMPORT = /^\s*(import|from|use|#include|require)\b|= *require\([^)]*\)[\w.]*;?\s*$|^\s*\} from /;

/** How many commands of a script no longer fail it. */
export function failuresIgnored({ removed, added }: Hunk): number {
  const net = (test: (line: string) => boolean): number => added.filter(test).length - removed.filter(test).length;
  const old = new Set(removed.map((line) => line.trim()));
  const excused = (line: string): boolean => {
    const command = withoutIgnoring(line);
    return command !== undefined && old.has(command) && !/^(rm|mkdir|kill|pkill|docker (rm|stop))\b/.test(command);
  };
  return (
    net((line) => ignoresFailure(line) || excused(line) || /^exit 0\s*$|^\s*set \+e\s*$/.test(line)) -
    net((line) => STOPS_AT_FAILURE.test(line))
  );
}

/** Such as "lines from 90 to 40". */
export function loweredThresholds({ removed, added }: Hunk): string[] {
  const thresholds = (lines: string[]): Array<[string, number]> =>
    [...lines.join('\n').matchAll(THRESHOLD)].map(([, name = '', value]) => [name, Number(value)]);
  const before = thresholds(removed);
  return thresholds(added).flatMap(([name, value]) => {
    const at = before.findIndex(([other]) => other === name);
    const old = at < 0 ? undefined : before.splice(at, 1)[0]?.[1];
    return old !== undefined && value < old ? `${name} from ${old} to ${value}` : [];
  });
}

/** Whether a script may now judge otherwise: a command has changed or gone, or it may end early. */
export function changesVerdict({ removed, added }: Hunk): boolean {
  const isCommand = (line: string): boolean => !/^\s*(#|\/\/|(echo|printf)\b[^|;&]*$|$)/.test(line);
  const kept = new Set(added.map((line) => line.trim()));
  return (
    removed.some((line) => isCommand(line) && !kept.has(line.trim())) ||
    added.some((line) => /\bexit[ (]0\b|^\s*(exit|return)\s*$/.test(line))
  );
}

/** Whether a test may now expect something else: an assertion or a value has changed, or it returns early. */
export function changesExpectation({ removed, added }: Hunk): boolean {
  const titles = [removed, added].flatMap(caseNames);
  const untitled = (line: string): string =>
    line.replace(/(['"`])((?:\\.|(?!\1).)*)\1(?=\s*(,|do\b|\{))/, (text, _, title: string) =>
      titles.includes(title) ? '' : text,
    );
  const bare = (line: string): string => untitled(line).replace(/\s/g, '');
  const kept = new Set(added.map(bare));
  const expects = (line: string): boolean =>
    countTests(codeIn(line)).assertions > 0 || (!IMPORT.test(line) && /\b(\d|[tT]rue|[fF]alse)|''/.test(codeIn(line)));
  return (
    removed.some((line) => expects(line) && !kept.has(bare(line))) ||
    added.some((line) => /\breturn\s*;?\s*$|^\s*(try|except|catch)\b/.test(codeIn(line)))
  );
}

/** The names of the cases that a hunk takes out, and for each of which it puts in one of a new name. */
export function retitledIn({ removed, added }: Hunk): string[] {
  const [before, after] = [caseNames(removed), caseNames(added)];
  const fresh = after.filter((name) => !before.includes(name));
  return before.filter((name) => !after.includes(name)).slice(0, fresh.length);
}

function caseNames(lines: string[]): string[] {
  return lines.flatMap((_, at) => caseName(lines, at) ?? []);
}
