import type { Done } from '../model/done.ts';
import { InputError } from '../model/errors.ts';
import { look } from '../tick/tick.ts';
import { pathsAmong } from '../worker/agent/lessons.ts';
import { withLedger } from './owner.ts';
import type { Workspace } from './workspace.ts';

/** The lessons whose files the base still has. */
export async function listLessons(workspace: Workspace): Promise<NonNullable<Done['lessons']>> {
  const { world, plan } = await look(workspace);
  const lessons = plan.ledger.done?.lessons ?? [];
  const present = await pathsAmong(
    workspace.root,
    world.git.tip,
    lessons.map(({ path }) => path),
  );
  return lessons.filter(({ path }) => present.has(path));
}

export async function dropLesson(workspace: Workspace, n: number): Promise<void> {
  const { store, clock } = workspace;
  await withLedger(workspace, async (ledger) => {
    const lesson = ledger.done?.lessons?.find((one) => one.n === n);
    if (!lesson) throw new InputError(`There is no lesson ${n}. orchestrator lessons lists them.`);
    const lessons = ledger.done?.lessons?.filter((one) => one !== lesson);
    await store.save({ ...ledger, done: { ...ledger.done, lessons } });
    await store.record([
      { at: clock.now(), kind: 'lesson-dropped', message: `the owner dropped a lesson: ${lesson.text}` },
    ]);
  });
}
