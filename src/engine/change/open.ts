import { BRANCH_PREFIX, CANDIDATE_PREFIX } from '../../model/branches.ts';
import type { Change } from '../../model/ledger.ts';
import type { Draft } from '../draft.ts';
import { earlierAuthors } from './split.ts';

const WINDOWS_RESERVED = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** Enters a change in the ledger, with a branch and a worktree that nothing else has or had left behind. */
export function openChange(draft: Draft<'changes'>, fields: Pick<Change, 'task' | 'title'> & Partial<Change>): Change {
  const { ledger, git } = draft;
  const stem = safeName(fields.task);
  const pinned = new Set(ledger.changes.map(({ branch }) => branch.toLowerCase()));
  const taken = (name: string): boolean =>
    git.taken.has(name) ||
    draft.config.siblings.some((path) => path.toLowerCase() === `../${name}`) ||
    pinned.has(BRANCH_PREFIX + name);
  let name = stem;
  for (let copy = 2; taken(name.toLowerCase()); copy++) name = `${stem}-${copy}`;

  const listed = draft.tasks.get(fields.task);
  const change: Change = {
    branch: BRANCH_PREFIX + name,
    worktree: `${git.worktrees}${git.worktrees.includes('\\') && !git.worktrees.startsWith('/') ? '\\' : '/'}${name}`,
    file: listed?.file,
    tracker: listed?.tracker,
    inherited: earlierAuthors(ledger, listed?.splitFrom),
    plan: draft.config.plan,
    started_at: draft.now,
    base: git.tip,
    jobs: [],
    retryFrom: 0,
    approved: [],
    ...fields,
  };
  ledger.changes.push(change);
  return change;
}

/** Valid as a branch and as a folder on every system, and short, for Windows' limit on paths. */
export function safeName(id: string): string {
  const name = id
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w.-]+|\.{2,}/g, '-')
    .slice(0, 40)
    .replace(/^[.-]+|[.-]+$/g, '')
    .replace(/\.lock$/i, '-lock');
  const reserved = WINDOWS_RESERVED.test(name) || `${BRANCH_PREFIX}${name}-`.toLowerCase().startsWith(CANDIDATE_PREFIX);
  return name === '' ? 'task' : reserved ? `task-${name}` : name;
}
