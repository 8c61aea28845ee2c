import type { ProofRecord, StandingProof } from '../../model/done.ts';
import type { Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Roadmap } from '../../model/task.ts';
import { fenced, short, someOf } from '../../model/text/text.ts';
import { DAY } from '../../model/time.ts';
import { runnerDelay } from '../agents/cooldowns.ts';
import { endJob, runningJobs } from '../dispatch/jobs.ts';
import { startJob } from '../dispatch/start.ts';
import { type Draft, type Editing, note } from '../draft.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { verificationOf } from '../gates/verify.ts';
import type { LedgerView, Situation } from '../situation.ts';
import { fixState, raiseFix } from './fixes.ts';

const FILES_KEPT = 100;
const RUNS_TRIED = 2;
/** Two proofs that cannot both hold would be mended in turn for ever. */
const FIXES_IN_A_ROW = 2;

type Known = { roadmap: Roadmap; ledger: LedgerView };

/** Each command that is the proof of a finished task, once, the retired ones too. The roadmap says what the commands are. */
export function standingProofs({ roadmap, ledger }: Known): StandingProof[] {
  const records = new Map(ledger.done?.proofs?.map((record) => [record.command, record]));
  const merges = mergesOf(ledger);
  const proofs = new Map<string, StandingProof>();
  const add = (task: string, command: string, listed: string[] = []): void => {
    const proof = proofs.get(command) ?? {
      command,
      files: [],
      since: merges.get(task),
      ...records.get(command),
      tasks: [],
    };
    const files = [...new Set([...proof.files, ...listed.map((path) => path.replace(/^\.\/|\/$/g, ''))])];
    proofs.set(command, { ...proof, files, tasks: [...new Set([...proof.tasks, task])] });
  };
  for (const task of roadmap.tasks) {
    if (task.status !== 'done' || task.fix === 'proof') continue;
    for (const { command } of task.proofs) if (command !== undefined) add(task.id, command, task.files);
  }
  const open = new Set(roadmap.tasks.filter(({ status }) => status === 'open').map(({ id }) => id));
  for (const { task, reverted } of ledger.finished) if (reverted) open.add(task);
  for (const { command, tracked = [] } of records.values())
    for (const task of tracked) if (!open.has(task)) add(task, command);
  return [...proofs.values()].map((proof) => withOwnersWord(proof, ledger));
}

/** The proofs for the run of all. The files of a task that finished before they were kept are read from its merge. */
export function proofsToRun(known: Known): StandingProof[] {
  const merges = mergesOf(known.ledger);
  return standingProofs(known)
    .filter(({ retired }) => !retired)
    .map((proof) => {
      const complete = proof.traced || (proof.merged_at !== undefined && proof.tasks.length === 1);
      return complete ? proof : { ...proof, untraced: proof.tasks.flatMap((task) => merges.get(task) ?? []) };
    });
}

/** The commit of each task's last merge. */
export function mergesOf({ finished }: LedgerView): Map<string, string> {
  return new Map(finished.flatMap(({ task, commit }) => (commit ? [[task, commit] as const] : [])));
}

/** To cancel the task that would mend a proof is to give that proof up. */
function withOwnersWord(proof: StandingProof, ledger: LedgerView): StandingProof {
  const fix = proof.broken && ledger.done?.fixes?.findLast(({ commands }) => commands.includes(proof.command));
  if (!fix || proof.retired || fixState(ledger, fix) !== 'cancelled') return proof;
  return { ...proof, retired: { at: fix.at, why: `${fix.task}, which was to mend it, is cancelled` } };
}

/** The proofs that a change may break: those that hold, and those of the changes `ahead` of it, in the train or in its stack. */
export function proofsAtStake(
  known: Known,
  change: Change,
  ahead: Array<{ task: string; head: string }>,
): StandingProof[] {
  const holding = standingProofs(known).filter(({ broken, retired }) => !broken && !retired);
  const coming = ahead
    .flatMap(({ task, head }) => {
      const other = known.ledger.changes.find((open) => open.task === task);
      const { commands = [], files = [] } = other ? provedBy(other, head) : {};
      return commands.map((command) => ({ command, files, tasks: [task] }));
    })
    .filter(({ command }) => !holding.some((proof) => proof.command === command));
  // The owner's revert is meant to undo what its task proved.
  const undone = known.roadmap.tasks.find(({ id }) => id === change.reverts?.task)?.proofs ?? [];
  return [...holding, ...coming].filter(
    ({ command, tasks }) =>
      tasks.some((task) => task !== change.reverts?.task) && !undone.some((proof) => proof.command === command),
  );
}

/** A merged change's proofs stand from now on, and those that it superseded are retired. */
export function keepProofs(ledger: Editing<'done'>, change: Change, now: number): void {
  const { head = '', commit } = change.merged ?? {};
  const { commands, files } = provedBy(change, head);
  for (const command of commands) {
    const record = recordOf(ledger, command);
    record.files = [...new Set([...record.files, ...files])].slice(-FILES_KEPT);
    if (change.tracker !== undefined) record.tracked = [...new Set([...(record.tracked ?? []), change.task])];
    Object.assign(record, { since: commit, merged_at: now, held: undefined, broken: undefined, retired: undefined });
  }
  for (const { command, why } of verificationOf(change, head)?.diff?.superseded ?? [])
    recordOf(ledger, command).retired = { at: now, why: `superseded by ${change.task}: ${why}` };
}

function provedBy(change: Change, head: string): { commands: string[]; files: string[] } {
  const { checks = [], diff } = verificationOf(change, head) ?? {};
  const own = checks.filter(({ source, of }) => source === 'proof' && of === undefined);
  return { commands: own.map(({ command }) => command), files: diff?.files ?? [] };
}

function recordOf(ledger: Editing<'done'>, command: string): ProofRecord {
  const records = ((ledger.done ??= {}).proofs ??= []);
  const found = records.find((record) => record.command === command);
  const record = found ?? { command, files: [] };
  if (!found) records.push(record);
  return record;
}

/** Takes in what a job that has ended shows of the proofs on the base. */
export function settleProofs(draft: Draft<'done'>, { work, result, started_at }: Job): void {
  const outcome = result?.outcome;
  if (outcome?.kind === 'checked' && outcome.diff?.brokenOnBase) (draft.ledger.done ??= {}).doubted = true;
  if (work.kind !== 'prove' || !outcome || outcome.kind === 'cancelled') return;
  const done = (draft.ledger.done ??= {});
  const earlier = done.proved?.sha === work.sha ? (done.proved.failures ?? 0) : 0;
  done.doubted = undefined;
  done.proved = { at: draft.now, sha: work.sha };
  if (outcome.kind !== 'proved') {
    Object.assign(done.proved, { failures: earlier + 1, why: describeOutcome(outcome) });
    return;
  }
  // Every change marks its task, so the roadmap's files say nothing of what a proof is about.
  const marked = new Set(draft.roadmap.tasks.map(({ file }) => file));
  for (const { command, result: found, by, output = '', files } of outcome.proofs) {
    const record = recordOf(draft.ledger, command);
    if (files) {
      record.files = [...new Set([...files.filter((file) => !marked.has(file)), ...record.files])].slice(-FILES_KEPT);
      record.traced = true;
    }
    if (record.retired || (record.merged_at ?? 0) > started_at) continue;
    if (found === 'holds') Object.assign(record, { since: work.sha, held: true, broken: undefined });
    else if (found === 'broken') record.broken = { at: work.sha, by: by ?? record.broken?.by, output };
    else {
      record.retired = { at: draft.now, why: 'it never held on the base' };
      note(draft, { kind: 'retired', message: `the proof ${command} is retired: ${record.retired.why}` });
    }
  }
}

/** Raises one task for the proofs that one commit has broken. */
export function raiseProofFixes(draft: Draft<'done'>): void {
  const { ledger } = draft;
  if (!ledger.done?.proofs?.some(({ broken }) => broken)) return;
  const lastWork =
    ledger.finished.findLast(({ task, end }) => end === 'merged' && !draft.tasks.get(task)?.fix)?.at ?? 0;
  const unmended = standingProofs(draft).filter(({ command, tasks, broken, retired }) => {
    if (!broken || retired) return false;
    const fixes = ledger.done?.fixes?.filter(({ commands }) => commands.includes(command)) ?? [];
    if (fixes.some((fix) => fixState(ledger, fix) === 'open')) return false;
    if (fixes.filter(({ at, found }) => at >= lastWork && found === undefined).length < FIXES_IN_A_ROW) return true;
    const message = `The proof of ${someOf(tasks)} is broken again after ${FIXES_IN_A_ROW} fixes: ${command}. Mend it, or correct the proof`;
    draft.items.push({ message, remedy: { verb: 'logs', task: fixes.at(-1)?.task ?? '' } });
    return false;
  });
  for (const by of new Set(unmended.map(({ broken }) => broken?.by))) {
    const group = unmended.filter(({ broken }) => broken?.by === by);
    raiseFix(draft, {
      title: `Make the proof of ${someOf([...new Set(group.flatMap(({ tasks }) => tasks))])} hold again`,
      brief: briefFor(draft, group, by),
      commands: group.map(({ command }) => command),
    });
  }
}

function briefFor({ tasks, git }: Situation, group: StandingProof[], by: string | undefined): string {
  const cause = by === undefined ? 'No commit was found to be the cause.' : `Commit ${short(by)} broke it.`;
  return [
    `Finished work no longer passes its proof on ${git.base}. ${cause} Make it hold again, and keep what later commits were for. If both cannot be had, say that you are blocked.`,
    ...group.flatMap(({ command, broken, tasks: ids }) => [
      ids
        .map((id) => tasks.get(id)?.text ?? id)
        .slice(-3)
        .join('\n'),
      fenced(`$ ${command}\n${broken?.output ?? ''}`),
    ]),
  ].join('\n\n');
}

/** Whether all proofs are to be run: once a day, when a change has found one broken, and when the roadmap has `ended`. */
export function proofsAreDue(situation: Situation, ended: boolean): boolean {
  const { ledger, git, now } = situation;
  const { proved, doubted } = ledger.done ?? {};
  const again = proved?.failures !== undefined && proved.failures < RUNS_TRIED;
  const due = doubted || again || (ended && proved?.sha !== git.tip) || now - (proved?.at ?? now) >= DAY;
  return due && standingProofs(situation).some(({ retired }) => !retired);
}

/** Plans the run of all proofs. Nothing waits for it, and it gives way to the jobs that need `checks_lock`. */
export function runProofs(draft: Draft<'done' | 'baseJobs' | 'next_job'>, ended: boolean): void {
  const { ledger, config, git, now } = draft;
  if (!ledger.done?.proved && standingProofs(draft).length > 0) (ledger.done ??= {}).proved = { at: now };
  const running = runningJobs(ledger);
  const own = running.find(({ job }) => job.work.kind === 'prove');
  const inTheWay =
    config.checks_lock !== undefined &&
    running.some(({ job }) => ['verify', 'audit', 'hardware', 'check-base'].includes(job.work.kind));
  if (own && inTheWay) endJob(draft, own, 'cancelled');
  if (!own && !inTheWay && proofsAreDue(draft, ended) && !runnerDelay(draft, config.checks_runner))
    startJob(draft, { jobs: ledger.baseJobs }, { kind: 'prove', sha: git.tip });
}
