import { configSchema } from '../../config/config.ts';
import { adopt } from '../../engine/change/adopt.ts';
import { openChange } from '../../engine/change/open.ts';
import { unlistedTask } from '../../engine/change/state.ts';
import { type Draft, newDraft } from '../../engine/draft.ts';
import { hardwareKey } from '../../engine/gates/hardware.ts';
import { verifyKey } from '../../engine/gates/verify.ts';
import type { World } from '../../engine/world.ts';
import type { BranchFacts } from '../../model/branches.ts';
import type { FixKind } from '../../model/job.ts';
import { type Change, emptyLedger } from '../../model/ledger.ts';
import { isDocument } from '../../model/path-kinds.ts';
import type { Task } from '../../model/task.ts';
import { MINUTE } from '../../model/time.ts';
import type { ListedPull } from './listed-pulls.ts';
import { addJob, hardwareResult, type PullEntry, type PythonLedger } from './python-ledger.ts';

/** What the Python planner is given. */
export interface PlannerInput {
  old: PythonLedger;
  pulls: ListedPull[];
  /** The text of the report's section 2. */
  order: string;
  eligible: string[];
  inFlight: number;
  gpuFree: boolean;
  now: number;
}

const TIP = '0'.repeat(40);
/** How long that tool takes a fixer to be at work after it was sent. */
const FIXER_TIMEOUT = 60 * MINUTE;
const FIXERS = new Map<string, FixKind>([
  ['rebase_dispatched', 'rebase'],
  ['ci_dispatched', 'ci'],
  ['gate_review_dispatched', 'hardware'],
]);
const PACKAGE = /(?<![a-z\d])pkg\d+[a-z]?(?![a-z\d])/gi;

/** The world that those files describe, under the default config with a hardware gate. */
export function offlineWorld({ old, pulls, order, eligible, inFlight, gpuFree, now }: PlannerInput): World {
  const ids = new Set([...eligible, ...pulls.flatMap((listed) => packageOf(listed) ?? [])]);
  const branches = new Map<string, BranchFacts>();
  const world: World = {
    now,
    utcOffset: -new Date(now).getTimezoneOffset(),
    config: configSchema.parse({
      roadmap: 'NEXT_STAGE_REPORT.md',
      checks: 'checks',
      hardware: { command: 'hardware' },
      harnesses: {
        implementer: { kind: 'command', command: 'implementer', lineage: 'implementer' },
        reviewer: { kind: 'command', command: 'reviewer', lineage: 'reviewer' },
      },
      roles: { implementer: 'implementer', reviewer: 'reviewer' },
    }),
    ledger: emptyLedger(),
    roadmap: { tasks: [...ids].map(packageTask), problems: [] },
    git: { base: 'main', tip: TIP, worktrees: 'worktrees', taken: new Set(), branches },
    forge: {
      hosted: true,
      base: { ci: { state: 'pass', checks: [], advisory: [] } },
      pulls: pulls.map(({ pull }) => pull),
    },
    jobs: new Map(),
    hardwareHolder: gpuFree ? undefined : 'another program (--gpu-lock-free was not given)',
  };

  const draft = newDraft(world);
  for (const listed of queueOrder(pulls, old, order)) {
    const { pull, behind } = listed;
    if (pull.draft || pull.fork) continue;
    const id = packageOf(listed);
    const change = adopt(draft, pull, { task: draft.ledger.changes.some(({ task }) => task === id) ? undefined : id });
    const containsTip = !behind && pull.mergeable !== 'conflict';
    branches.set(change.branch, {
      head: pull.head,
      remote: pull.head,
      remoteAhead: false,
      containsTip,
      rewound: false,
    });
    addHistory(draft, change, listed, old.pulls.get(pull.number));
  }
  for (let count = 1; count <= Math.min(inFlight, world.config.caps.open); count++) {
    const title = 'An implementer that is already at work';
    addJob(
      openChange(draft, { task: `in-flight-${count}`, title, brief: title }),
      { kind: 'implement' },
      undefined,
      now,
    );
  }
  return { ...world, ledger: draft.ledger };
}

/** What needs no hardware run goes first, so that it does not wait for the slot. Then section 2's order, then age. */
function queueOrder(pulls: ListedPull[], old: PythonLedger, order: string): ListedPull[] {
  const named = [...order.matchAll(PACKAGE)].map(([id]) => id.toLowerCase());
  const rank = (listed: ListedPull): number => {
    const { pull, files, behind } = listed;
    const cleared = hardwareResult(old.pulls.get(pull.number), pull.head)?.pass ?? files?.every(isDocument);
    const position = named.indexOf(packageOf(listed) ?? '');
    return cleared && !behind ? -1 : position < 0 ? named.length : position;
  };
  return pulls.toSorted((a, b) => rank(a) - rank(b) || a.createdAt.localeCompare(b.createdAt));
}

/** That planner knows nothing of local checks or reviews, so they are taken as passed unless its ledger says BLOCK. */
function addHistory(
  draft: Draft<'changes' | 'decisions' | 'base'>,
  change: Change,
  { pull, files }: ListedPull,
  entry: PullEntry | undefined,
): void {
  const { config, now } = draft;
  const sha = pull.head;
  const task = draft.tasks.get(change.task) ?? unlistedTask(change);
  const action = entry?.last_action ?? '';
  const diff = { base: TIP, files: files ?? ['(not listed)'], deletedTests: [], skips: [], marked: true };
  const blocked = /^indep_review:\s*BLOCK/i.test(action) && sha.startsWith(entry?.head_sha ?? '');
  const measured = hardwareResult(entry, sha);

  Object.assign(change, { pushed: { sha, at: now }, publishing: true });
  draft.ledger.base.passed_at = now;
  addJob(
    change,
    { kind: 'verify', sha, key: verifyKey(config, task) },
    { kind: 'checked', pass: true, checks: [], diff: { ...diff, screened: [] } },
    now,
  );
  const reason = blocked ? action : 'assumed';
  addJob(
    change,
    { kind: 'review', sha, key: task.fingerprint },
    { kind: 'reviewed', signedOff: !blocked, reason },
    now,
  );
  if (measured && config.hardware)
    addJob(change, { kind: 'hardware', sha, key: hardwareKey(config.hardware) }, measured, now);
  if (pull.mergeable === 'conflict')
    addJob(change, { kind: 'update', sha, onto: TIP, foreign: false }, { kind: 'conflict', files: [] }, now);

  const cause = FIXERS.get(action);
  const sent = Date.parse(entry?.last_action_ts ?? '');
  if (cause && now - sent < FIXER_TIMEOUT)
    addJob(change, { kind: 'fix', sha, cause, failure: { summary: action } }, undefined, sent);
}

function packageOf({ pull }: ListedPull): string | undefined {
  return `${pull.branch} ${pull.title}`.match(PACKAGE)?.[0]?.toLowerCase();
}

function packageTask(id: string): Task {
  const empty = { dependsOn: [], acceptance: [], proofs: [], files: [], groundRules: '', hardware: false, docs: false };
  return {
    ...empty,
    id,
    title: id,
    text: id,
    fingerprint: id,
    file: 'NEXT_STAGE_REPORT.md',
    line: 1,
    status: 'open',
    priority: 0,
  };
}
