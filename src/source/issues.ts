import type { Config } from '../config/config.ts';
import type { Listing } from '../engine/ports.ts';
import { actorsOf, admission, type Admitted, discussionOf, remarksOn } from '../engine/trackers/admission.ts';
import { InputError } from '../model/errors.ts';
import type { Forge } from '../model/forge.ts';
import type { Issue, IssueDesk, IssueListing, LinkedIssue } from '../model/issue.ts';
import { didYouMean } from '../model/text/suggest.ts';
import type { Problem, Task } from '../model/task.ts';
import { plural } from '../model/text/text.ts';
import { ticketTask } from '../roadmap/issue-task.ts';
import { placeInConfig } from '../store/config/config-file.ts';
import type { SourceDescriptor } from './descriptor.ts';
import { type LastListing, readTracker } from './last-listing.ts';

/** What spares a quiet tick its requests, and the admitted texts. Lists, since a key is other people's text. */
interface Memory {
  admitted: Array<[number, Admitted]>;
  /** Whether the person could write, on that occasion. */
  rights: Array<[string, boolean]>;
  closed: LinkedIssue[];
}

interface Place {
  root: string;
  config: Config;
  labels: string[];
  desk: IssueDesk;
  /** The path of the repository's page. It ends with the name that an issue may use for its neighbours. */
  own: string;
}

/** The forge's open issues with a label. */
export const issueSource: SourceDescriptor<'issues'> = (entries, { checkout: { root }, config, forge }) => {
  const labels = entries.map(({ issues }) => issues);
  const desk = forge?.issues;
  if (!desk)
    throw new InputError(
      'The roadmap lists issues, but this repository has no hosted forge. Set forge.kind to github, gitlab or gitea.',
    );
  const numberOf = (task: string): number => Number(task.slice(1));
  return {
    list: (at) =>
      readTracker<Memory>({ root, kind: 'issues', mayWrite: at.mayWrite }, async (last) => {
        // Whatever has not asked the forge, such as the shell's completion, makes do with the last answer.
        if (!at.forge && last) return last;
        const listing = await listingOf(forge, at, labels);
        const name =
          /\/\/[^/]+(\/.+?)(?:\/-)?\/(?:issues|work_items)\/\d+$/.exec(listing.issues[0]?.url ?? '')?.[1] ?? '';
        return readIssues({ root, config, labels, desk, own: name.toLowerCase() }, listing, at.wanted ?? [], last);
      }),
    recordDone: ({ task }) => desk.close(numberOf(task)),
    ask: ({ task, text }) => desk.comment(numberOf(task), text),
    async open(issue) {
      const { number, url } = await desk.open({ ...issue, label: labels[0] ?? '' });
      return { task: `#${number}`, url };
    },
  };
};

async function listingOf(forge: Forge, { base, forge: seen }: Listing, labels: string[]): Promise<IssueListing> {
  const snapshot = seen ?? (await forge.observe({ base, tracked: [], issueLabels: labels }));
  if ('unknown' in snapshot) throw new Error(snapshot.unknown);
  if (!snapshot.issues) throw new Error('the forge listed no issues');
  return snapshot.issues;
}

async function readIssues(
  place: Place,
  listing: IssueListing,
  wanted: string[],
  last?: LastListing<Memory>,
): Promise<LastListing<Memory>> {
  const issues = listing.issues.toSorted((a, b) => a.number - b.number);
  const { writers, rights } = await rightsOf(place, issues, new Map(last?.memory.rights));
  const admitted = new Map<number, Admitted>();
  const before = new Map(last?.memory.admitted);
  const open = issues.map((issue) => {
    const { task, text } = issueTask(place, issue, writers, before.get(issue.number));
    if (text) admitted.set(issue.number, text);
    const inherited = issues
      .find(({ number }) => number === issue.parent)
      ?.blockers.filter(({ id }) => !isPartOf(issues, id, issue.parent));
    const needs = [...issue.blockers, ...(inherited ?? [])].map(({ id }) => id);
    const local = (id: string): string =>
      id.replace(/^.+\/.+(?=#\d+$)/, (name) => (place.own.endsWith(`/${name.toLowerCase()}`) ? '' : name));
    return { ...task, elsewhere: [...new Set([...needs, ...(task.elsewhere ?? []).map(local)])] };
  });

  // Issues that are not listed matter where a task names them, or where they were tasks.
  const listed = new Set(open.map(({ id }) => id));
  const former = new Set(last?.roadmap.tasks.map(({ id }) => id));
  const named = [...wanted, ...open.flatMap(({ status, elsewhere }) => (status === 'open' ? elsewhere : []))];
  const known = new Map(
    [...(last?.memory.closed ?? []), ...issues.flatMap(({ blockers }) => blockers)].map((it) => [it.id, it]),
  );
  const others: LinkedIssue[] = [];
  for (const id of new Set([...former, ...named])) {
    const found = listed.has(id)
      ? undefined
      : (known.get(id) ?? (/#\d+$/.test(id) ? await place.desk.find(id) : undefined));
    if (found && (found.state !== 'open' || named.includes(id))) others.push(found);
  }
  return {
    roadmap: {
      tasks: [...others.map((other) => otherTask(place, other)), ...open],
      problems: await unknownLabels(place, listing),
      reading: `${plural(open.length, 'task')} from issues labelled ${place.labels.join(' or ')}`,
    },
    // One that was dropped may be reopened while a task waits for it.
    memory: {
      admitted: [...admitted],
      rights,
      closed: others.filter(({ id, state }) => state === 'done' || (state === 'dropped' && !named.includes(id))),
    },
  };
}

function isPartOf(issues: Issue[], id: string, parent: number | undefined): boolean {
  return issues.some((issue) => `#${issue.number}` === id && issue.parent === parent);
}

/** Each new act has its actor's rights asked for afresh, so no answer goes stale and a quiet tick asks nothing. */
async function rightsOf(
  { desk, labels }: Place,
  issues: Issue[],
  before: Map<string, boolean>,
): Promise<{ writers: Set<string>; rights: Memory['rights'] }> {
  const actors = issues.flatMap((issue) => actorsOf(issue, labels));
  const asked = new Map<string, boolean>();
  for (const { login, occasion } of actors)
    if (!before.has(occasion) && !asked.has(login)) asked.set(login, await desk.canWrite(login));
  const rights = actors.map(({ login, occasion }) => ({
    login,
    occasion,
    writes: asked.get(login) ?? before.get(occasion) ?? false,
  }));
  return {
    writers: new Set(rights.flatMap(({ login, writes }) => (writes ? login : []))),
    rights: [...new Map(rights.map(({ occasion, writes }) => [occasion, writes]))],
  };
}

/** Text that no writer has admitted is in no task, and so reaches no prompt. */
function issueTask(
  { labels }: Place,
  issue: Issue,
  writers: Set<string>,
  before?: Admitted,
): { task: Task; text?: Admitted } {
  const found = admission(issue, labels, writers, before);
  const text = found.state === 'unadmitted' ? undefined : found.text;
  const remarks = text ? remarksOn(issue, writers, text.body) : [];
  const ticket = {
    id: `#${issue.number}`,
    title: text?.title ?? issue.title,
    body: text?.body ?? '',
    labels: issue.labels,
    comments: discussionOf(remarks),
  };
  const task = { ...ticketTask(ticket), url: issue.url, issue: issue.number, remarks };
  const again = `read ${issue.url}, then take its label off and put it on again`;
  if (found.state === 'unadmitted') {
    const skipReason = `its label was put on by ${found.labeller ?? 'somebody'}, who has no write access. To admit it, ${again}`;
    return { task: { ...task, status: 'skipped', skipReason } };
  }
  if (found.state === 'admitted') return { task, text };
  const who =
    found.editor === undefined
      ? 'It may have been edited by somebody with'
      : `It was edited by ${found.editor}, who has`;
  return {
    task: { ...task, problem: `${who} no write access, after it was labelled. To admit it as it is, ${again}.` },
    text,
  };
}

function otherTask({ labels }: Place, { id, title, state }: LinkedIssue): Task {
  const task = ticketTask({ id, title, body: '', labels: [] });
  if (state === 'done') return { ...task, status: 'done' };
  const skipReason =
    state === 'dropped' ? 'it was closed without being done' : `it is open, and not labelled ${labels[0]} here`;
  return { ...task, status: 'skipped', skipReason };
}

async function unknownLabels({ root, config }: Place, { labels }: IssueListing): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const [index, entry] of config.roadmap.entries()) {
    if (
      !('issues' in entry) ||
      (labels ?? [entry.issues]).some((name) => name.toLowerCase() === entry.issues.toLowerCase())
    )
      continue;
    const [, file = '', line = '1'] = /^(.*?)(?::(\d+))?$/.exec(await placeInConfig(root, ['roadmap', index])) ?? [];
    const message = `The repository has no label "${entry.issues}", so no issue is read.${didYouMean(entry.issues, labels ?? [])} Create the label, or correct its name.`;
    problems.push({ file, line: Number(line), message });
  }
  return problems;
}
