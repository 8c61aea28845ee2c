import type { Change } from '../../model/ledger.ts';
import { gistOf } from '../../model/proposal.ts';
import type { Editing } from '../draft.ts';
import { latest } from '../gates/evidence.ts';
import { verificationOf } from '../gates/verify.ts';

const KEPT = 20;

/** Keeps those lessons of a merged change that its reviewer saw, and forgets any whose file has gone. */
export function keepLessons(ledger: Editing<'done'>, change: Change): void {
  const { lessons = [], lostPaths = [] } = verificationOf(change, change.merged?.head ?? '')?.diff ?? {};
  const shown = latest(change, 'reviewed')?.shown ?? [];
  const learnt = lessons.filter(({ text }) => shown.includes(text));
  if (learnt.length + lostPaths.length === 0) return;
  const done = (ledger.done ??= {});
  const kept = (done.lessons ?? []).filter(({ path }) => !lostPaths.includes(path));
  for (const lesson of learnt) {
    if (kept.some(({ text }) => gistOf(text) === gistOf(lesson.text))) continue;
    done.last_lesson = (done.last_lesson ?? 0) + 1;
    kept.push({ ...lesson, n: done.last_lesson, task: change.task });
  }
  done.lessons = kept.slice(-KEPT);
}
