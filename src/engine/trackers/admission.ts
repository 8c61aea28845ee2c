import { digest } from '../../model/digest.ts';
import type { Issue, IssueAct } from '../../model/issue.ts';
import { markOf, marked, type Remark } from '../../model/talk.ts';
import { asRendered } from '../../model/text/text.ts';
import { withoutStrangersQuotes } from '../people/quotes.ts';
import { taskWordsIn } from '../people/slash-commands.ts';

/** The text that a label let in. It is kept because Gitea has no history of an issue's body. */
export interface Admitted {
  /** Stands for the putting on of the label. */
  by: string;
  title: string;
  body: string;
}

export type Admission =
  | { state: 'admitted'; text: Admitted }
  /** `text` is the last that was admitted, if any was. */
  | { state: 'edited'; editor?: string; text?: Admitted }
  | { state: 'unadmitted'; labeller?: string };

/** The people whose rights `admission` and `remarksOn` will ask about, each with a name for the occasion. */
export function actorsOf(issue: Issue, labels: string[]): Array<{ login: string; occasion: string }> {
  const labelled = labellingOf(issue, labels);
  const acts = labelled ? [labelled, ...actsAfter(issue, labelled)] : [];
  const occasions = [
    ...acts.map(({ by, at }) => ({ by, at })),
    ...(labelled && issue.changedAt !== undefined ? [{ by: issue.author, at: issue.changedAt }] : []),
    ...issue.comments.map(({ by, id }) => ({ by, at: id })),
  ];
  return occasions.flatMap(({ by, at }) => (by === undefined ? [] : { login: by, occasion: `${by} ${at}` }));
}

/** An issue is work only on the word of a writer, who put the label on, and only as that writer saw it. */
export function admission(issue: Issue, labels: string[], writers: ReadonlySet<string>, before?: Admitted): Admission {
  const writes = (login = ''): boolean => writers.has(login);
  const labelled = labellingOf(issue, labels);
  if (!labelled || !writes(labelled.by)) return { state: 'unadmitted', labeller: labelled?.by };
  const { title, body, author, changedAt } = issue;
  const by = digest([labelled, issue.acts.filter(({ label }) => label === labelled.label).length]);
  const after = actsAfter(issue, labelled);
  const edit = after.find((act) => act.kind === 'edit' && !writes(act.by));
  if (edit) return { state: 'edited', editor: edit.by, text: before };

  // Only its author and writers can edit an issue.
  if (changedAt !== undefined && !writes(author)) {
    const lastByWriter = [labelled, ...after].findLast((act) => writes(act.by))?.at ?? 0;
    const isSame = before?.by === by ? before.body === body : changedAt <= lastByWriter;
    if (!isSame) return { state: 'edited', text: before };
  }
  return { state: 'admitted', text: { by, title, body } };
}

/** Writers' comments, and the keys of our own. `admitted` is the issue's text, which they may quote. */
export function remarksOn({ comments }: Issue, writers: ReadonlySet<string>, admitted: string): Remark[] {
  const remarks = comments.flatMap(({ id, by, body }): Remark | [] =>
    by !== undefined && writers.has(by) ? { id: `comment-${id}`, by, body, at: id, writes: true } : [],
  );
  return withoutStrangersQuotes(remarks, () => true, asRendered(admitted)).map((remark) => {
    const key = markOf(remark.body);
    return key === undefined ? remark : { ...remark, body: marked(key, '') };
  });
}

/** What those comments add to the task. A bare command adds nothing, so that it restarts no agent and outdates no review. */
export function discussionOf(remarks: Remark[]): string[] {
  return remarks.flatMap(({ by, body }) => {
    const words = markOf(body) === undefined ? taskWordsIn(body) : '';
    return words ? `${by}: ${words}` : [];
  });
}

/** The last putting on of one of the labels that the issue still has. */
function labellingOf(issue: Issue, labels: string[]): IssueAct | undefined {
  const isAmong = (names: string[], name = ''): boolean => names.some((it) => it.toLowerCase() === name.toLowerCase());
  return issue.acts.findLast(
    ({ kind, label }) => kind === 'label' && isAmong(labels, label) && isAmong(issue.labels, label),
  );
}

/** Times are whole seconds. An edit in the label's own second comes after it, unless the forge lists it before. */
function actsAfter({ acts }: Issue, labelled: IssueAct): IssueAct[] {
  return acts.slice(acts.indexOf(labelled) + 1);
}
