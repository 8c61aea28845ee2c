import type { Problem } from '../../../model/task.ts';
import { oneLine, someOf } from '../../../model/text/text.ts';
import { resolverOf } from '../../graph/resolver.ts';
import type { ParsedTask } from '../../parsed-task.ts';
import { fieldsOf } from '../fields.ts';
import { ID, isIdList, referencesOf } from '../references.ts';
import { linesCovered, type Node, type Outline, type Span } from '../syntax/outline.ts';
import { plain, wordsOf } from '../syntax/wording.ts';

/** Words that name other tasks and ask for no order. */
const NO_NEED =
  /\b(?:related|see also|parallel\w*|independent\w*|concurrent\w*|any order|parent|epic|story|part of|covers?|split)\b/i;
const ARROW = /[─—=-]*(?:->|=>|[→⇒⟶➜➔➡►▶]|─>)|(?:←|<-)[─-]*/u;
/** Words that ask for an order, up to the end of their clause. */
const NEED =
  /(?<!(?:\bnot|n't|\bnever) )\b(?:requires|needs|once|after|depend(?:s|ent) on|builds on|blocked (?:by|on)|waits? for) ((?:(?:task|step|story)s? )?\S*\d(?:[^.;:()]|\.\d){0,40})/gi;
const MENTION = new RegExp(
  String.raw`(?<![\p{L}\d.-])(?:(phase|task|step|story|milestone|stage|wave|sprint|epic)s? ?)?(${ID})(?![\p{L}\d])`,
  'giu',
);

interface Plan {
  outline: Outline;
  /** The groups of tasks that a text names, in its order. */
  namedIn: (text: string) => ParsedTask[][];
  /** Whether the second is sure to wait for the first already. */
  isOrdered: (earlier: ParsedTask, later: ParsedTask) => boolean;
}

/**
 * Reads what names other tasks in a way that has no known label: a field of a task, or a line outside the tasks. An
 * arrow is understood. The rest is reported, unless the order settles it anyway.
 */
export function readCrossReferences(
  outline: Outline,
  tasks: ReadonlyMap<Node, ParsedTask>,
  read: readonly Span[],
  isOrdered: Plan['isOrdered'],
): Problem[] {
  const resolve = resolverOf([...tasks.values()], { byTitle: false });
  const namedIn = (text: string): ParsedTask[][] =>
    [...text.slice(0, 2000).matchAll(MENTION)].flatMap(([, word, id = '']) => {
      // A bare number is a quantity or a requirement.
      if (word === undefined && /^\d/.test(id)) return [];
      const found =
        resolve(`${word} ${id}`) ?? (/^(?:task|step|story)$/i.test(word ?? 'task') ? resolve(id) : undefined);
      return found?.length ? [found] : [];
    });
  const plan = { outline, namedIn, isOrdered };
  const statesNeeds = [...tasks.values()].some((parsed) => parsed.statesNeeds || parsed.needs.length > 0);
  for (const [node, parsed] of tasks) readProse(plan, node, parsed);
  return [
    ...[...tasks].flatMap(([node, parsed]) => readFields(plan, node, parsed)),
    // Beside prerequisites that the tasks state, such lines only sum them up.
    ...(statesNeeds ? [] : readOutside(plan, read)),
  ];
}

/** A task that says in a sentence that it needs an earlier one, as in "once T3 has landed", waits for it. */
function readProse({ outline, namedIn, isOrdered }: Plan, { line, end }: Node, parsed: ParsedTask): void {
  if (parsed.status !== 'open') return;
  const prose = outline.lines.slice(line, end).filter((_, at) => !outline.samples.has(line + at));
  const needed = prose.flatMap((text) =>
    [...text.slice(0, 2000).matchAll(NEED)].flatMap(([, clause = '']) => namedIn(plain(clause)).flat()),
  );
  follow(
    parsed,
    needed.filter((it) => it.status === 'open' && it.line < parsed.line),
    isOrdered,
  );
}

/** Makes a task wait for earlier ones that the plan's words name, where it would not wait for them anyway. */
function follow(parsed: ParsedTask, earlier: ParsedTask[], isOrdered: Plan['isOrdered']): void {
  if (earlier.length === 0) return;
  parsed.mentioned = [...(parsed.mentioned ?? []), ...earlier];
  parsed.follows = [...parsed.follows, ...earlier.filter((it) => !isOrdered(it, parsed))];
}

/** A label that is not known may well mean "after", and waiting for an earlier task costs only time. */
function readFields({ outline, namedIn, isOrdered }: Plan, node: Node, parsed: ParsedTask): Problem[] {
  if (parsed.status !== 'open' || node.end - node.line < 2) return [];
  return fieldsOf(outline, node.line + 1, node.end).flatMap(({ name, label = '', values, line }) => {
    const references = name === 'other' && !NO_NEED.test(label) ? values.flatMap(referencesOf) : [];
    if (references.length === 0 || values.join().length > 40 * references.length || !references.every(isIdList))
      return [];
    const others = namedIn(values.join(', '))
      .filter((group) => !group.includes(parsed))
      .flat();
    const open = others.filter(
      (other) => other.status === 'open' && !isOrdered(other, parsed) && !isOrdered(parsed, other),
    );
    if (open.length === 0) return [];
    const earlier = open.filter((other) => other.line < parsed.line);
    follow(parsed, earlier, isOrdered);
    const taken =
      earlier.length > 0 ? `${parsed.id} waits for ${someOf(earlier.map(({ id }) => id))}` : 'it is not read';
    const message = `"${oneLine(label, 40)}" names other tasks and is no known label, so ${taken}. Write "Depends on:", "Blocks:" or "Related:".`;
    return [{ file: outline.file, line: line + 1, message }];
  });
}

/** One problem a section, for the first line that names two open tasks with no order between them. */
function readOutside({ outline, namedIn, isOrdered }: Plan, read: readonly Span[]): Problem[] {
  const isRead = linesCovered(outline, read);
  const headings = new Set(outline.nodes.flatMap(({ kind, line }) => (kind === 'heading' ? line : [])));
  const problems: Problem[] = [];
  let reported = false;
  let drawn: ParsedTask[][] = [];
  outline.lines.forEach((written, line) => {
    if (headings.has(line)) reported = false;
    const isCode = outline.samples.get(line) === 'code';
    if (!isCode) drawn = [];
    if (isRead[line] || outline.samples.get(line) === 'comment' || /^\s*[-*+] \[/.test(written)) return;
    const text = plain(wordsOf(written.slice(0, 2000)));
    const stages = text.split(ARROW).map((piece) => namedIn(piece).flat());
    if (stages.length > 1 && stages.every((stage) => stage.length > 0)) return followArrows(stages, isOrdered);
    // A drawing joins tasks across its lines.
    const groups = [...drawn, ...namedIn(text)];
    if (isCode) drawn = groups.slice(-8);
    const open = groups.flatMap((group) => group.find(({ status }) => status === 'open') ?? []).slice(0, 20);
    const isLoose = open.some((a) => open.some((b) => a.line < b.line && !isOrdered(a, b)));
    if (!isLoose || reported || NO_NEED.test(text)) return;
    reported = true;
    const message = `This names ${someOf([...new Set(open.map(({ id }) => id))])}, but no order was read from it. If one needs another, add "(after: ID)" to it, or set sequence.`;
    problems.push({ file: outline.file, line: line + 1, message });
  });
  return problems;
}

/** People draw arrows both ways, so the task that is written first goes first. */
function followArrows(stages: ParsedTask[][], isOrdered: Plan['isOrdered']): void {
  stages.slice(1).forEach((stage, at) => {
    const both = [stages[at] ?? [], stage].toSorted(([a], [b]) => (a?.line ?? 0) - (b?.line ?? 0));
    const [before = [], after = []] = both.map((group) =>
      group.filter(({ status }) => status !== 'skipped').slice(0, 1000),
    );
    for (const later of after)
      follow(
        later,
        before.filter((it) => it.line < later.line),
        isOrdered,
      );
  });
}
