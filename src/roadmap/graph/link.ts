import { hash } from 'node:crypto';
import { InputError } from '../../model/errors.ts';
import type { Problem, Task } from '../../model/task.ts';
import { cycleProblem, unknownPrerequisite } from '../join.ts';
import { checkTaskCount, MAX_DEPENDENCIES } from '../limits.ts';
import type { ParsedTask, Sheet } from '../parsed-task.ts';
import { cyclesOf } from './cycles.ts';
import { resolverOf, type Resolver } from './resolver.ts';
import { uniqueIds } from './unique-ids.ts';

export interface Entry {
  task: Task;
  parsed: ParsedTask;
  /** The prerequisites that are written down, which unlike the implied ones do not move as work is done. */
  stated: string[];
}

export interface Linked {
  sheets: Sheet[];
  entries: Entry[];
  problems: Problem[];
}

/** Makes one roadmap of the sheets: unique ids, resolved prerequisites, and a problem for each task that cannot run. */
export function link(sheets: Sheet[], withTrackers: boolean): Linked {
  const parsedTasks = sheets.flatMap((sheet) => sheet.parsedTasks);
  checkTaskCount(parsedTasks.length, sheets.at(-1)?.file ?? '');
  const problems = sheets.flatMap((sheet) => sheet.problems);
  const ids = uniqueIds(sheets, problems);
  const idOf = (parsed: ParsedTask): string => ids.get(parsed) ?? parsed.id;
  const stated = statedPrerequisites(sheets, idOf, withTrackers);
  const prerequisites = (parsed: ParsedTask): ParsedTask[] => [
    ...new Set([...(stated.get(parsed) ?? []), ...parsed.follows]),
  ];

  for (const cycle of cyclesOf(parsedTasks, (parsed) => (parsed.status === 'open' ? prerequisites(parsed) : []))) {
    const problem = cycleProblem(cycle.map(idOf));
    for (const parsed of cycle) parsed.problem ??= problem;
  }

  const entries = sheets.flatMap(({ parsedTasks: own, groundRules }) =>
    own.map((parsed) => {
      const task = taskOf(parsed, idOf(parsed), prerequisites(parsed).map(idOf), groundRules);
      const written = [...(stated.get(parsed) ?? [])].map(idOf);
      if (task.status === 'open' && parsed.loose) task.loose = true;
      if (task.status === 'open' && parsed.follows.length > 0)
        task.stated = [...written, ...(parsed.mentioned ?? []).map(idOf), ...(parsed.elsewhere ?? [])];
      const { problem } = parsed;
      if (problem && task.status === 'open') {
        task.problem = `${task.file}:${task.line}: ${problem}`;
        problems.push({ file: task.file, line: task.line, message: `${task.id}: ${problem}` });
      }
      return { task, parsed, stated: written };
    }),
  );
  return { sheets, entries, problems };
}

function taskOf(parsed: ParsedTask, id: string, dependsOn: string[], groundRules: string): Task {
  const { title, file, line, status, priority, text, acceptance, proofs, files, hardware, docs } = parsed;
  const { skipReason, prompt, role, modelTier, recommendedModel } = parsed;
  const fingerprint = hash('sha256', [title, ...acceptance, ...parsed.wording].join('\n')).slice(0, 16);
  return {
    id,
    title,
    file,
    line,
    status,
    dependsOn,
    elsewhere: parsed.elsewhere,
    splitFrom: parsed.splitFrom,
    priority,
    text,
    fingerprint,
    acceptance,
    proofs,
    groundRules,
    files,
    hardware,
    docs,
    skipReason,
    prompt,
    role,
    modelTier,
    recommendedModel,
  };
}

function statedPrerequisites(
  sheets: Sheet[],
  idOf: (parsed: ParsedTask) => string,
  withTrackers: boolean,
): Map<ParsedTask, Set<ParsedTask>> {
  const stated = new Map<ParsedTask, Set<ParsedTask>>();
  const inOtherSheets = sheets.length > 1 ? acrossSheets(sheets, idOf) : undefined;
  let count = 0;

  function add(parsed: ParsedTask, prerequisite: ParsedTask): void {
    stated.set(parsed, (stated.get(parsed) ?? new Set<ParsedTask>()).add(prerequisite));
    if (++count <= MAX_DEPENDENCIES) return;
    throw new InputError(
      `${parsed.file}:${parsed.line}: the roadmap has over 2,000,000 dependencies. Name fewer whole phases or ranges.`,
    );
  }

  for (const sheet of sheets) {
    const resolve = resolverOf(sheet.parsedTasks, sheet);
    for (const parsed of sheet.parsedTasks) {
      for (const reference of parsed.needs) {
        // Beside a tracker, #12 is an issue and no position.
        const isIssue =
          withTrackers &&
          /^\d+$/.test(reference) &&
          parsed.text.includes(`#${reference}`) &&
          resolve(reference)?.[0]?.id !== reference;
        const found = isIssue
          ? undefined
          : (resolve(reference) ?? inOtherSheets?.(reference) ?? allBefore(reference, parsed, sheet));
        if (!found && withTrackers)
          parsed.elsewhere = [...(parsed.elsewhere ?? []), isIssue ? `#${reference}` : reference];
        else if (!found) parsed.problem ??= unknownPrerequisite(reference);
        // A part that depends on its whole means what comes before it there.
        const own = found && found.length > 1 ? found.indexOf(parsed) : -1;
        for (const other of (own < 0 ? found : found?.slice(0, own)) ?? []) add(parsed, other);
      }
      for (const reference of parsed.blocks)
        for (const other of resolve(reference) ?? []) if (other !== parsed) add(other, parsed);
    }
  }
  return stated;
}

/** "All" and "everything above" mean the tasks that are written before it. */
function allBefore(reference: string, parsed: ParsedTask, { parsedTasks }: Sheet): ParsedTask[] | undefined {
  if (!/^(?:all|everything)(?: (?:of|the|above|previous|prior|earlier|preceding|tasks|steps))*$/i.test(reference))
    return undefined;
  return parsedTasks.slice(0, parsedTasks.indexOf(parsed)).filter(({ status }) => status !== 'skipped');
}

/** Finds a task of another sheet by its full id. A bare number never leaves its own sheet. */
function acrossSheets(sheets: Sheet[], idOf: (parsed: ParsedTask) => string): Resolver {
  const originals = new Map(
    sheets.flatMap(({ parsedTasks }) => parsedTasks.map((d) => [{ ...d, id: idOf(d) }, d] as const)),
  );
  const resolve = resolverOf([...originals.keys()]);
  return (reference) =>
    /^(?:phase )?[\d.-]+$/i.test(reference) ? undefined : resolve(reference)?.map((d) => originals.get(d) ?? d);
}
