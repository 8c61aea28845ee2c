import type { Grouping } from '../../../config/sources.ts';
import { resolverOf } from '../../graph/resolver.ts';
import { scopeOf } from '../../graph/unique-ids.ts';
import { append, slugOf } from '../../names.ts';
import { parsedTask, type ParsedTask } from '../../parsed-task.ts';
import { proofsOf } from '../details.ts';
import { fieldsOf, valuesOf } from '../fields.ts';
import { headlineOf } from '../headline.ts';
import { groupNameOf } from '../references.ts';
import { ancestorsOf, type Node, type Outline } from '../syntax/outline.ts';
import { plain } from '../syntax/wording.ts';

/** One task for each phase, or for the file. `parents` gives a numbered task's top-level task, where there is one. */
export function grouped(
  outline: Outline,
  tasks: ReadonlyMap<Node, ParsedTask>,
  by: Grouping,
  parents?: ReadonlyMap<Node, Node>,
): ParsedTask[] {
  const members = new Map<Node | undefined, ParsedTask[]>();
  for (const [node, parsed] of tasks) append(members, by === 'phase' ? phaseOf(node, parents) : undefined, parsed);
  const groups = new Map(
    [...members].map(([phase, parsedTasks]) => [merged(outline, phase, parsedTasks), parsedTasks]),
  );
  const groupOf = new Map(
    [...groups].flatMap(([group, parsedTasks]) => parsedTasks.map((parsed) => [parsed, group] as const)),
  );

  const resolve = resolverOf([...tasks.values()], { positional: true });
  for (const [group, parsedTasks] of groups) {
    const required = parsedTasks.filter((parsed) => parsed.status !== 'skipped');
    const needs = [...new Set(required.flatMap((parsed) => parsed.needs))].flatMap((need) => {
      const others = resolve(need)?.map((parsed) => groupOf.get(parsed) ?? group);
      return others ? [...new Set(others)].flatMap((other) => (other === group ? [] : other.id)) : need;
    });
    group.needs = [...new Set(needs)];
  }
  return [...groups.keys()];
}

function phaseOf(node: Node, parents?: ReadonlyMap<Node, Node>): Node | undefined {
  const headings = ancestorsOf(node).filter(({ kind }) => kind === 'heading');
  const named = headings.find(({ title }) => groupNameOf(title) ?? /^\d+[.:)]? /.test(title));
  return named ?? parents?.get(node) ?? headings.findLast(({ level }) => level > 1) ?? headings[0];
}

function merged(outline: Outline, phase: Node | undefined, parsedTasks: ParsedTask[]): ParsedTask {
  const required = parsedTasks.filter((parsed) => parsed.status !== 'skipped');
  const open = required.filter((parsed) => parsed.status === 'open');
  const heading = phase ?? outline.nodes.find(({ kind }) => kind === 'heading');
  const { id, title } = headlineOf(heading?.title ?? scopeOf(outline.file));
  const fields = phase ? fieldsOf(outline, phase.line + 1, phase.children[0]?.line ?? phase.end) : [];
  const doubted = open.find((parsed) => parsed.problem);
  const name = phase && groupNameOf(phase.title);
  return parsedTask({
    id: phase ? (name ? slugOf(name) : (id ?? slugOf(title))) : scopeOf(outline.file),
    title,
    file: outline.file,
    line: (heading?.line ?? 0) + 1,
    status: open.length > 0 ? 'open' : required.length > 0 ? 'done' : 'skipped',
    skipReason: required.length > 0 ? undefined : parsedTasks[0]?.skipReason,
    loose: open.some((parsed) => parsed.loose),
    problem: doubted && `Step ${doubted.id}, on line ${doubted.line}: ${doubted.problem}`,
    priority: required.reduce((first, parsed) => Math.min(first, parsed.priority), required[0]?.priority ?? 0),
    text: [plain(heading?.title ?? title), ...required.map((parsed) => parsed.text.replace(/^Under: .*\n\n/, ''))].join(
      '\n',
    ),
    wording: parsedTasks.flatMap((parsed) => parsed.wording),
    acceptance: [...valuesOf(fields, 'acceptance'), ...required.flatMap((parsed) => parsed.acceptance)],
    proofs: [...proofsOf(fields), ...required.flatMap((parsed) => parsed.proofs)],
    files: [...new Set(required.flatMap((parsed) => parsed.files))],
    hardware: required.some((parsed) => parsed.hardware),
    docs: required.length > 0 && required.every((parsed) => parsed.docs),
    boxStates: parsedTasks.map((parsed) => parsed.boxStates).join(),
    marks: open.flatMap((parsed) => parsed.marks),
  });
}
