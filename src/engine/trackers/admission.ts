import { digest } from '../../model/digest.ts';
import type { Issue, IssueAct } from '../../model/issue.ts';
import { markOf } from '../../model/talk.ts';
import { asRendered } from '../../model/text/text.ts';
import { readComment } from '../people/slash-commands.ts';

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

/** The people whose rights `admission` and `answersTo` will ask about, each with a name for the occasion. */
export function actorsOf(issue: Issue, labels: string[]): Array<{ login: string; occasion: string }> {
  const labelled = labellingOf(issue, labels);
  const acts = labelled ? [labelled, ...actsAfter(issue, labelled)] : [];
  const occasions = [
    ...acts.map(({ by, at }) => ({ by, at })),
    ...(labelled && issue.changedAt !== undefined ? [{ by: issue.author, at: issue.changedAt }] : []),
    ...peoplesComments(issue).map(({ by, id }) => ({ by, at: id })),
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

/** What writers have said with `/answer`. */
export function answersTo(issue: Issue, writers: ReadonlySet<string>): Array<{ id: number; by: string; text: string }> {
  return peoplesComments(issue).flatMap(({ id, by, body }) => {
    const text = answerIn(body);
    return by !== undefined && writers.has(by) && text ? { id, by, text } : [];
  });
}

/** Writers' other comments, which are part of the task. */
export function discussionOf(issue: Issue, writers: ReadonlySet<string>): string[] {
  return peoplesComments(issue).flatMap(({ by, body }) =>
    by !== undefined && writers.has(by) && !answerIn(body) && asRendered(body) ? `${by}: ${asRendered(body)}` : [],
  );
}

function answerIn(body: string): string | undefined {
  return readComment(body).commands.find(({ verb }) => verb === 'answer')?.text;
}

function peoplesComments({ comments }: Issue): Issue['comments'] {
  return comments.filter(({ body }) => markOf(body) === undefined);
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
