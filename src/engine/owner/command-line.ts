import { shellWord } from '../../model/command.ts';
import type { Verb } from './command.ts';

/** What a verb cannot do without, for the owner to fill in. */
const BLANKS: Partial<Record<string, { flags?: string[]; text?: string }>> = {
  answer: { text: '"your answer"' },
  overrule: { flags: ['--reason "why"'] },
};

/** The command line that applies `verb` to a task, safe to paste whatever the task's id holds. */
export function commandLine(verb: Verb | 'why' | 'logs', task: string, ...given: string[]): string {
  const { flags = [], text = [] } = BLANKS[verb] ?? {};
  const [options, operands] = [[...given, ...flags], [shellWord(task)].concat(text)];
  const words = task.startsWith('-') ? [...options, '--', ...operands] : [...operands, ...options];
  return ['orchestrator', verb, ...words].join(' ');
}
