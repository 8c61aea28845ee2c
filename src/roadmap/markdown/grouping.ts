import type { Grouping } from '../../config/sources.ts';
import { draftOf, type Draft } from '../parsed-task.ts';
import { append, slugOf } from '../names.ts';
import { resolverOf } from '../resolver.ts';
import { scopeOf } from '../unique-ids.ts';
import { proofsOf } from './details.ts';
import { fieldsOf, valuesOf } from './fields.ts';
import { headlineOf } from './headline.ts';
import { ancestorsOf, type Node, type Outline } from './outline.ts';
import { groupNameOf } from './references.ts';
import { plain } from './wording.ts';

/** One task for each phase, or for the file. `parents` gives a numbered task's top-level task, where there is one. */
export function grouped(
  outline: Outline,
  tasks: ReadonlyMap<Node, Draft>,
  by: Grouping,
  parents?: ReadonlyMap<Node, Node>,
): Draft[] {
  const members = new Map<Node | undefined, Draft[]>();
  for (const [node, draft] of tasks) append(members, by === 'phase' ? phaseOf(node, parents) : undefined, draft);
  const groups = new Map([...members].map(([phase, drafts]) => [merged(outline, phase, drafts), drafts]));
  const groupOf = new Map([...groups].flatMap(([group, drafts]) => drafts.map((draft) => [draft, group] as const)));

  const resolve = resolverOf({ drafts: [...tasks.values()], problems: [], positional: true });
  for (const [group, drafts] of groups) {
    const required = drafts.filter((draft) => draft.status !== 'skipped');
    const needs = [...new Set(required.flatMap((draft) => draft.needs))].flatMap((need) => {
      const others = resolve(need)?.map((draft) => groupOf.get(draft) ?? group);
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

function merged(outline: Outline, phase: Node | undefined, drafts: Draft[]): Draft {
  const required = drafts.filter((draft) => draft.status !== 'skipped');
  const open = required.filter((draft) => draft.status === 'open');
  const heading = phase ?? outline.nodes.find(({ kind }) => kind === 'heading');
  const { id, title } = headlineOf(heading?.title ?? scopeOf(outline.file));
  const fields = phase ? fieldsOf(outline, phase.line + 1, phase.children[0]?.line ?? phase.end) : [];
  const doubted = open.find((draft) => draft.problem);
  const name = phase && groupNameOf(phase.title);
  return draftOf({
    id: phase ? (name ? slugOf(name) : (id ?? slugOf(title))) : scopeOf(outline.file),
    title,
    file: outline.file,
    line: (heading?.line ?? 0) + 1,
    status: open.length > 0 ? 'open' : required.length > 0 ? 'done' : 'skipped',
    skipReason: required.length > 0 ? undefined : drafts[0]?.skipReason,
    problem: doubted && `Step ${doubted.id}, on line ${doubted.line}: ${doubted.problem}`,
    priority: required.reduce((first, draft) => Math.min(first, draft.priority), required[0]?.priority ?? 0),
    text: [plain(heading?.title ?? title), ...required.map((draft) => draft.text.replace(/^Under: .*\n\n/, ''))].join(
      '\n',
    ),
    wording: drafts.flatMap((draft) => draft.wording),
    acceptance: [...valuesOf(fields, 'acceptance'), ...required.flatMap((draft) => draft.acceptance)],
    proofs: [...proofsOf(fields), ...required.flatMap((draft) => draft.proofs)],
    files: [...new Set(required.flatMap((draft) => draft.files))],
    hardware: required.some((draft) => draft.hardware),
    docs: required.length > 0 && required.every((draft) => draft.docs),
    ticks: drafts.map((draft) => draft.ticks).join(),
    marks: open.flatMap((draft) => draft.marks),
  });
}
