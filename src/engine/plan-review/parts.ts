import { PLAN_REVIEW, type PlanReviewWork } from '../../model/plan-review.ts';
import type { Task } from '../../model/task.ts';
import { decisionOn, type Situation } from '../situation.ts';
import type { World } from '../world.ts';
import { digestsOf } from './standing.ts';

/** What one prompt takes at most. */
const MOST = { tasks: 80, characters: 30_000, lines: 800, files: 20 };

/** A task as the reviewer is told that it was read. */
export interface TaskAsRead extends Pick<Task, 'id' | 'title' | 'file' | 'line' | 'status' | 'dependsOn'> {
  /** Set for the tasks under review. */
  asked?: { text: string; notes: string[] };
}

/** What a review's supervisor is told: the whole roadmap in short, as it is at `sha`. */
export interface PlanReading {
  sha: string;
  tasks: TaskAsRead[];
}

/** The review of as many of the first `tasks` as fit in one prompt. */
export function firstPart(situation: Pick<Situation, 'roadmap'>, tasks: Task[]): PlanReviewWork {
  const part: Task[] = [];
  const firstLines = new Map<string, number>();
  let characters = 0;
  for (const task of tasks.slice(0, MOST.tasks)) {
    const first = firstLines.get(task.file) ?? task.line;
    const files = firstLines.size + Number(!firstLines.has(task.file));
    characters += task.text.length;
    if (part.length > 0 && (characters > MOST.characters || task.line - first > MOST.lines || files > MOST.files))
      break;
    firstLines.set(task.file, first);
    part.push(task);
  }
  return {
    kind: PLAN_REVIEW,
    tasks: part.map(({ id, file, fingerprint }) => ({ id, file, wording: fingerprint })),
    files: [...firstLines.keys()].map((file) => ({ file, ...digestsOf(situation, file) })),
  };
}

export function planReading({ roadmap, git }: World, ledger: Situation['ledger'], work: PlanReviewWork): PlanReading {
  const asked = new Set(work.tasks.map(({ id }) => id));
  return {
    sha: git.tip,
    tasks: roadmap.tasks.map(({ id, title, file, line, status, dependsOn, text }) => ({
      id,
      title,
      file,
      line,
      status,
      dependsOn,
      asked: asked.has(id) ? { text, notes: decisionOn(ledger, id)?.notes ?? [] } : undefined,
    })),
  };
}
