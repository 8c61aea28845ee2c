import type { ParsedTask } from '../parsed-task.ts';
import { append } from '../names.ts';
import { resolverOf } from '../resolver.ts';
import { fieldsOf, valuesOf } from './fields.ts';
import { ancestorsOf, type Node, type Outline } from './outline.ts';
import { groupNameOf, isIdList, referencesOf } from './references.ts';
import { plain, wordsOf } from './wording.ts';

/** Adds the prerequisites that are written outside a task: under its phase's heading, or in a closing section. */
export function addSharedNeeds(outline: Outline, tasks: ReadonlyMap<Node, ParsedTask>): void {
  const ofPhase = new Map<Node, string[]>();
  const closing = closingNeeds(outline);
  for (const [node, parsed] of tasks) {
    const phases = ancestorsOf(node).filter((above) => above.kind === 'heading' && groupNameOf(above.title));
    for (const phase of phases) {
      if (ofPhase.has(phase)) continue;
      const fields = fieldsOf(outline, phase.line + 1, phase.children[0]?.line ?? phase.end);
      // Such a line also names things that are not tasks, such as a design document.
      const references = valuesOf(fields, 'needs').flatMap(referencesOf);
      ofPhase.set(
        phase,
        references.filter((reference) => groupNameOf(reference) ?? isIdList(reference)),
      );
    }
    parsed.needs = [...parsed.needs, ...phases.flatMap((phase) => ofPhase.get(phase) ?? [])];
  }
  if (closing.length === 0) return;
  const parsedTasks = [...tasks.values()];
  const resolve = resolverOf({ parsedTasks, problems: [] });
  const added = new Map<ParsedTask, string[]>();
  for (const { subject, needs } of closing)
    for (const parsed of resolve(subject) ?? []) for (const need of needs) append(added, parsed, need);
  for (const [parsed, needs] of added) parsed.needs = [...parsed.needs, ...needs];
}

/** Lines such as "Task 7 depends on Tasks 1-6", under a heading about dependencies. */
function closingNeeds(outline: Outline): { subject: string; needs: string[] }[] {
  const sections = outline.nodes.filter(({ kind, title }) => kind === 'heading' && /dependenc/i.test(title));
  return sections.flatMap((section) => {
    const end = section.children.find(({ kind }) => kind === 'heading')?.line ?? section.end;
    return outline.lines.slice(section.line + 1, end).flatMap((line, index) => {
      const words = plain(wordsOf(line)).replace(/ ?\([^()]*\)/g, '');
      const [, subjects = '', list = ''] =
        /^(.{1,200}?):? (?:depends? on|requires?|(?:is |are )?blocked by):? (.*)$/i.exec(words) ?? [];
      if (outline.samples.has(section.line + 1 + index) || !isIdList(subjects)) return [];
      const needs = referencesOf(list).filter(isIdList);
      return referencesOf(subjects).map((subject) => ({ subject, needs }));
    });
  });
}
