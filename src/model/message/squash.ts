import type { MergeRequest } from '../forge.ts';
import { inertInCommit } from './inert.ts';

/** What follows the subject of a squash commit. Only the task's author closes an issue. */
export function squashBody({ body, closes = [], trailers = [] }: MergeRequest, ...more: string[]): string {
  const closing = closes.map((issue) => `Closes ${issue}`);
  return [inertInCommit(body), closing.join('\n'), [...trailers.map(inertInCommit), ...more].join('\n')]
    .filter(Boolean)
    .join('\n\n');
}
