import { join } from 'node:path';
import type { Briefing } from '../../engine/dispatch/briefing.ts';
import type { Role } from '../../model/agent.ts';
import { fenced, printable, short } from '../../model/text/text.ts';
import { listIfPresent } from '../../os/files.ts';
import { readPart } from '../../os/lines.ts';
import { jobFolder } from '../../store/job-folder.ts';

const LONGEST_REPLY = 30_000;

const EARLIER_FINDINGS =
  'Check in the code whether each of these findings still holds, and whether mending it broke anything. Do not ask for a mend to be undone without saying why the finding was wrong.';

/** A reviewer that starts afresh each round finds something new each round, and the change never merges. */
function laterReview(sha: string): string {
  return `This is a later review: judge these findings, and what has been changed since ${short(sha)}. What you newly find in code that was there at ${short(sha)} blocks only if it is wrong or unsafe. Note anything else as a FOLLOW-UP line, and do not block for it.`;
}

/** All that the last agent to stop short had to say. The ledger has only one line of it. */
export async function lastExplanation(root: string, { stopped }: Briefing): Promise<string | undefined> {
  for (const { job, role } of stopped) {
    const said = await repliesIn(root, job, role);
    if (said)
      return `The last ${role} wrote this before it stopped. Check it, and do not repeat its dead ends.\n\n${said}`;
  }
  return undefined;
}

export async function earlierFindings(root: string, { reviews }: Briefing): Promise<string | undefined> {
  if (reviews.length === 0) return undefined;
  const told = reviews.map(async ({ sha, job, reason }) => {
    const said = (await repliesIn(root, job, 'reviewer')) || fenced(reason ?? 'Nothing is kept.');
    return `${short(sha)} ${reason === undefined ? 'got no verdict' : 'was blocked'}:\n\n${said}`;
  });
  const judged = reviews.findLast(({ job, reason }) => job !== undefined && reason !== undefined);
  return [EARLIER_FINDINGS, ...(judged ? [laterReview(judged.sha)] : []), ...(await Promise.all(told))].join('\n\n');
}

export function prerequisiteReports({ prerequisites }: Briefing): string | undefined {
  if (prerequisites.length === 0) return undefined;
  const reports = prerequisites.map(({ task, title, summary }) => `${task}, ${title}:\n\n${fenced(summary)}`);
  return [
    'The work of these tasks is in your worktree. Where a report and the code differ, the code is right.',
    ...reports,
  ].join('\n\n');
}

/** The replies that `ask` has kept of one role in a job. */
async function repliesIn(root: string, job: string, role: Role): Promise<string> {
  const { artifacts } = jobFolder(root, job);
  const names = (await listIfPresent(artifacts)).filter((name) => new RegExp(`^\\d+-${role}\\.md$`).test(name));
  const parts = await Promise.all(
    names.toSorted().map((name) => readPart(join(artifacts, name), 'end', LONGEST_REPLY)),
  );
  const said = printable(parts.map(({ text }) => text.trim()).join('\n\n')).trim();
  return said && fenced(said);
}
