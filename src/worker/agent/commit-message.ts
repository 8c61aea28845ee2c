import type { JobSpec } from '../../engine/dispatch/job-spec.ts';
import type { Role } from '../../model/agent.ts';
import { PROPOSAL_FORM } from '../../model/message/proposed.ts';
import { fenced } from '../../model/text/text.ts';

const CONVENTIONAL =
  'This repository uses Conventional Commits, and its releases are made from them. Word yours as `type(scope): description`, with the types and scopes that `git log` shows, and add a `BREAKING CHANGE:` paragraph if users must change something.';

const KEPT =
  'The change lands as one commit. If you commit, the words and trailers of your commits are kept in it. Leave closing issues to the orchestrator.';

/** What a role is told of the message that the change lands with. */
export function messageSection({ config, assignment, job }: JobSpec, role: Role): string | undefined {
  const message = assignment?.message;
  if (message === undefined) return undefined;
  const conventional = config.commit.style === 'conventional';
  const asItStands = `The change would land with this message:\n\n${fenced(message)}`;
  // What an outside agent pushes is never made again.
  const kept = job.lease && config.commit.sign_off ? `${KEPT} Commit with --signoff.` : KEPT;
  if (role === 'implementer' && !conventional) return kept;
  if (role === 'implementer')
    return `${CONVENTIONAL} ${kept} Or give the whole message at the end of your summary, in ${PROPOSAL_FORM}.`;
  if (role === 'fixer')
    return `${asItStands}\n\nOnly if that is wrong, give a whole new one at the end of your summary, in ${PROPOSAL_FORM}.`;
  if (role !== 'reviewer' && role !== 'critic') return undefined;
  return `${asItStands}\n\nIt is a claim, and no evidence. Its style is no finding, but a false statement in it is${conventional ? ', and so is a breaking change that it does not declare' : ''}.`;
}
