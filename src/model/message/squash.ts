import type { MergeRequest } from '../forge.ts';
import { inert } from './inert.ts';

/** What follows the subject of a squash commit. Only the task's author closes an issue. */
export function squashBody({ body, closes = [], trailers = [] }: MergeRequest, ...more: string[]): string {
  // A package's scope notifies nobody, and is copied from a changelog into a shell.
  const safe = (text: string): string => inert(text).replace(/@\u2060(?=[\w-]+\/\w)/g, '@');
  const closing = closes.map((issue) => `Closes ${issue}`);
  return [safe(body), closing.join('\n'), [...trailers.map(safe), ...more].join('\n')].filter(Boolean).join('\n\n');
}
