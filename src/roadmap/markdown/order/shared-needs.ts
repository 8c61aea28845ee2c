import { type Resolver, resolverOf } from '../../graph/resolver.ts';
import { append } from '../../names.ts';
import type { ParsedTask } from '../../parsed-task.ts';
import { fieldNamed, fieldsOf, valuesOf } from '../fields.ts';
import { countedNameOf, groupNameOf, isIdList, referencesOf } from '../references.ts';
import { ancestorsOf, type Node, type Outline, ownEndOf, type Span } from '../syntax/outline.ts';
import type { Table } from '../syntax/tables.ts';
import { plain, wordsOf } from '../syntax/wording.ts';

interface Statement extends Span {
  subject: string;
  needs: string[];
}

/**
 * Adds the prerequisites that are written outside a task: in the section that holds it, in a closing section, or in a
 * table. Returns the lines of the last two kinds.
 */
export function addSharedNeeds(
  outline: Outline,
  tasks: ReadonlyMap<Node, ParsedTask>,
  tables: readonly Table[] = [],
): Statement[] {
  let resolver: Resolver | undefined;
  const resolve: Resolver = (reference) => (resolver ??= resolverOf([...tasks.values()]))(reference);
  const ofSection = new Map<Node, string[]>();
  for (const [node, parsed] of tasks) {
    for (const section of ancestorsOf(node).filter(({ kind }) => kind === 'heading')) {
      // Such a line also names things that are not tasks, such as a design document.
      const isTask = (reference: string): boolean =>
        groupNameOf(reference) || isIdList(reference)
          ? Boolean(groupNameOf(section.title) ?? resolve(reference))
          : Boolean(countedNameOf(reference) && resolve(reference));
      // Where the words name no task, what is in brackets may, as in "the API (T5-T7)".
      const tasksIn = (value: string): string[] => {
        const named = referencesOf(value).filter(isTask);
        const bracketed = [...value.matchAll(/\(([^()]{1,80})\)/g)].flatMap(([, inside = '']) => referencesOf(inside));
        return named.length > 0 ? named : bracketed.filter((it) => /^\D/.test(it) && isIdList(it) && resolve(it));
      };
      const needs = ofSection.get(section) ?? sectionNeeds(outline, section).flatMap(tasksIn);
      ofSection.set(section, needs);
      parsed.needs = [...parsed.needs, ...needs];
    }
  }
  const statements = [...closingNeeds(outline), ...tables.flatMap(tableNeeds)];
  const added = new Map<ParsedTask, string[]>();
  for (const { subject, needs } of statements)
    for (const parsed of resolve(subject) ?? []) for (const need of needs) append(added, parsed, need);
  for (const [parsed, needs] of added) parsed.needs = [...parsed.needs, ...needs];
  return statements;
}

/** What a section says before its first item or subsection, and after its last item. */
export function sectionNeeds(outline: Outline, section: Node): string[] {
  const end = ownEndOf(section);
  const boxes = section.children.filter(({ kind, box }) => kind === 'item' && box);
  const fields = [
    ...fieldsOf(outline, section.line + 1, boxes[0]?.line ?? end),
    ...fieldsOf(outline, boxes.at(-1)?.end ?? end, end),
  ];
  return valuesOf(fields, 'needs');
}

/** A table whose first column names tasks or phases, and another their prerequisites. */
function tableNeeds({ columns, rows }: Table): Statement[] {
  const column = columns.findIndex((name) => fieldNamed(plain(name)) === 'needs');
  const word = /^phase$/i.test(plain(columns[0] ?? '')) ? 'Phase ' : '';
  const named = (text = ''): string[] =>
    referencesOf(text).flatMap((it) => (groupNameOf(it) ? it : !isIdList(it) ? [] : /^\d/.test(it) ? word + it : it));
  if (column < 1) return [];
  return rows.flatMap(({ line, cells }) =>
    named(cells[0]?.text)
      .slice(0, 1)
      .map((subject) => ({ subject, needs: named(cells[column]?.text), line, end: line + 1 })),
  );
}

/** Lines such as "Task 7 depends on Tasks 1-6", under a heading about dependencies. */
function closingNeeds(outline: Outline): Statement[] {
  const sections = outline.nodes.filter(({ kind, title }) => kind === 'heading' && /dependenc/i.test(title));
  return sections.flatMap((section) => {
    return outline.lines.slice(section.line + 1, ownEndOf(section)).flatMap((text, index) => {
      const line = section.line + 1 + index;
      const words = plain(wordsOf(text)).replace(/ ?\([^()]*\)/g, '');
      const [, subjects = '', list = ''] =
        /^(.{1,200}?):? (?:depends? on|requires?|(?:is |are )?blocked by):? (.*)$/i.exec(words) ?? [];
      if (outline.samples.has(line) || !isIdList(subjects)) return [];
      const needs = referencesOf(list).filter(isIdList);
      return referencesOf(subjects).map((subject) => ({ subject, needs, line, end: line + 1 }));
    });
  });
}
