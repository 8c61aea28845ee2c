import { shellWord } from '../model/command.ts';

/** How a message about a plan that cannot be read ends. */
export function orDraftFrom(file: string): string {
  return `or have a checklist written from it: orchestrator draft --from ${shellWord(file)}`;
}
