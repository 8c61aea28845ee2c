import { createHash } from 'node:crypto';
import { InputError } from '../model/errors.ts';
import type { Problem, Task } from '../model/task.ts';
import { oneLine, someOf } from '../model/text.ts';
import { cyclesOf } from './cycles.ts';
import type { Draft, Sheet } from './parsed-task.ts';
import { checkTaskCount, MAX_DEPENDENCIES } from './limits.ts';
import { resolverOf, type Resolver } from './resolver.ts';
import { uniqueIds } from './unique-ids.ts';

export interface Entry {
  task: Task;
  draft: Draft;
  /** The prerequisites that are written down, which unlike the implied ones do not move as work is done. */
  stated: string[];
}

export interface Linked {
  sheets: Sheet[];
  entries: Entry[];
  problems: Problem[];
}

/** Makes one roadmap of the sheets: unique ids, resolved prerequisites, and a problem for each task that cannot run. */
export function link(sheets: Sheet[]): Linked {
  const drafts = sheets.flatMap((sheet) => sheet.drafts);
  checkTaskCount(drafts.length, sheets.at(-1)?.file ?? '');
  const problems = sheets.flatMap((sheet) => sheet.problems);
  const ids = uniqueIds(sheets, problems);
  const idOf = (draft: Draft): string => ids.get(draft) ?? draft.id;
  const stated = statedPrerequisites(sheets, idOf);
  const prerequisites = (draft: Draft): Draft[] => [...new Set([...(stated.get(draft) ?? []), ...draft.follows])];

  for (const cycle of cyclesOf(drafts, (draft) => (draft.status === 'open' ? prerequisites(draft) : []))) {
    const who = cycle.length === 1 ? 'it waits for itself' : `${someOf(cycle.map(idOf), 5)} wait for each other`;
    for (const draft of cycle) draft.problem ??= `It is in a dependency cycle: ${who}. Remove one dependency.`;
  }

  const entries = sheets.flatMap(({ drafts: own, groundRules }) =>
    own.map((draft) => {
      const task = taskOf(draft, idOf(draft), prerequisites(draft).map(idOf), groundRules);
      const { problem } = draft;
      if (problem && task.status === 'open') {
        task.problem = `${task.file}:${task.line}: ${problem}`;
        problems.push({ file: task.file, line: task.line, message: `${task.id}: ${problem}` });
      }
      return { task, draft, stated: [...(stated.get(draft) ?? [])].map(idOf) };
    }),
  );
  return { sheets, entries, problems };
}

function taskOf(draft: Draft, id: string, dependsOn: string[], groundRules: string): Task {
  const { title, file, line, status, priority, text, acceptance, proofs, files, hardware, docs } = draft;
  const { skipReason, prompt, role, modelTier, recommendedModel } = draft;
  const fingerprint = createHash('sha256')
    .update([title, ...acceptance, ...draft.wording].join('\n'))
    .digest('hex')
    .slice(0, 16);
  return {
    id,
    title,
    file,
    line,
    status,
    dependsOn,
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

function statedPrerequisites(sheets: Sheet[], idOf: (draft: Draft) => string): Map<Draft, Set<Draft>> {
  const stated = new Map<Draft, Set<Draft>>();
  const elsewhere = sheets.length > 1 ? acrossSheets(sheets, idOf) : undefined;
  let count = 0;

  function add(draft: Draft, prerequisite: Draft): void {
    stated.set(draft, (stated.get(draft) ?? new Set<Draft>()).add(prerequisite));
    if (++count <= MAX_DEPENDENCIES) return;
    throw new InputError(
      `${draft.file}:${draft.line}: the roadmap has over 2,000,000 dependencies. Name fewer whole phases or ranges.`,
    );
  }

  for (const sheet of sheets) {
    const resolve = resolverOf(sheet);
    for (const draft of sheet.drafts) {
      for (const reference of draft.needs) {
        const found = resolve(reference) ?? elsewhere?.(reference);
        if (!found)
          draft.problem ??= `Its prerequisite "${oneLine(reference, 80)}" is not in the roadmap. Correct it or remove it.`;
        // A part that depends on its whole means what comes before it there.
        const own = found && found.length > 1 ? found.indexOf(draft) : -1;
        for (const other of (own < 0 ? found : found?.slice(0, own)) ?? []) add(draft, other);
      }
      for (const reference of draft.blocks)
        for (const other of resolve(reference) ?? []) if (other !== draft) add(other, draft);
    }
  }
  return stated;
}

/** Finds a task of another sheet by its full id. A bare number never leaves its own sheet. */
function acrossSheets(sheets: Sheet[], idOf: (draft: Draft) => string): Resolver {
  const originals = new Map(sheets.flatMap(({ drafts }) => drafts.map((d) => [{ ...d, id: idOf(d) }, d] as const)));
  const resolve = resolverOf({ drafts: [...originals.keys()], problems: [] });
  return (reference) =>
    /^(?:phase )?[\d.-]+$/i.test(reference) ? undefined : resolve(reference)?.map((d) => originals.get(d) ?? d);
}
