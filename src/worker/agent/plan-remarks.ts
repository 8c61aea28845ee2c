import type { Remark } from '../../model/plan-review.ts';
import type { Task } from '../../model/task.ts';
import { oneLine } from '../../model/text/text.ts';
import { slugOf } from '../../roadmap/names.ts';

type Named = Pick<Task, 'id' | 'title'>;

export interface Remarks {
  remarks: Remark[];
  /** The lines that name no task of the plan. */
  unknown: string[];
}

const LINE =
  /^(?:(?:[-*+#]+|\d+[.)]) )?[*_`]*(NOT[- _]WORK|QUESTION|AFTER|MISSING|TOO[- _]BIG|NO[- _]PROOF)[*_`]* ?:[*_\s]*(.+)$/i;
const KINDS = ['not-work', 'question', 'too-big', 'no-proof'] as const;

/**
 * The lines of a review of a plan. They can only withhold and order, so one counts wherever it stands, in a list or in
 * emphasis too. `files` are the files under review.
 */
export function remarksIn(reply: string, tasks: Named[], files: string[]): Remarks {
  const found: Remarks = { remarks: [], unknown: [] };
  for (const line of new Set(reply.split('\n').map((written) => oneLine(written, 1000)))) {
    const [, label, rest = ''] = LINE.exec(line) ?? [];
    // The form itself, or a heading with nothing under it.
    if (label === undefined || /^<[a-z ]+>|^(?:none|nothing|n\/a)\W*$/i.test(rest)) continue;
    const remarks = remarkOf(label.toLowerCase().replace(/[ _]/, '-'), rest, tasks, files);
    // "Question:" and "Missing:" also open ordinary sentences, which name no task and no line.
    const isPlaced = remarks?.every((remark) => remark.kind !== 'missing' || remark.line > 0);
    if (!isPlaced && label !== label.toUpperCase()) continue;
    if (remarks) found.remarks.push(...remarks);
    else found.unknown.push(line);
  }
  return found;
}

function remarkOf(label: string, rest: string, tasks: Named[], files: string[]): Remark[] | undefined {
  if (label === 'missing') return [missingAt(rest, files)];
  const first = taskAtStart(rest, tasks);
  const kind = KINDS.find((one) => one === label);
  if (!first) return undefined;
  if (kind) return [{ kind, task: first.id, text: oneLine(first.rest, 600) || 'no reason was given' }];
  const earlier: string[] = [];
  let next = taskAtStart(first.rest.replace(/^after /i, ''), tasks);
  for (; next; next = next.listed ? taskAtStart(next.rest, tasks) : undefined) earlier.push(next.id);
  return earlier.length > 0 ? earlier.map((on) => ({ kind: 'after', task: first.id, on })) : undefined;
}

function missingAt(rest: string, files: string[]): Remark {
  const plain = rest.replace(/^`([^`]*)`/, '$1');
  const file = files.find((one) => one !== '' && plain.startsWith(`${one}:`));
  const place = file === undefined ? plain : plain.slice(file.length + 1);
  const [, line = '0', text = place] = /^(?:lines? |L)?(\d{1,9})(?:[-–]\d+)?\b[\s:,.–—-]*(.+)$/i.exec(place) ?? [];
  return {
    kind: 'missing',
    file: file ?? files[0] ?? '',
    line: Number(line),
    text: oneLine(text, 600).replace(/\.$/, ''),
  };
}

/** The task that the text opens with, by its id in any case, or by its title in quotes. `listed`: a comma follows. */
function taskAtStart(text: string, tasks: Named[]): { id: string; rest: string; listed: boolean } | undefined {
  const [opening = '', quoted] = /^(?:[`"“*]+([^`"”*]+)[`"”*]+|\S+)/.exec(text) ?? [];
  const names = [quoted ?? opening, (quoted ?? opening).replace(/^[*_`"'([]+|[*_`"')\]:;,.]+$/g, '')];
  const task =
    tasks.find(({ id }) => names.includes(id)) ??
    tasks.find(({ id }) => names.some((name) => name.toLowerCase() === id.toLowerCase())) ??
    (quoted === undefined ? undefined : tasks.find(({ title }) => slugOf(title) === slugOf(quoted)));
  const rest = text.slice(opening.length);
  return (
    task && {
      id: task.id,
      rest: rest.replace(/^[\s:;,.–—-]+/, ''),
      listed: `${opening.at(-1)}${rest[0]}`.includes(','),
    }
  );
}
