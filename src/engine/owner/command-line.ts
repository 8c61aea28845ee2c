import { shellWord } from '../../model/command.ts';

/** The command line that applies `verb` to a task, safe to paste whatever the task's id holds. */
export function commandLine(verb: 'retry' | 'approve' | 'cancel' | 'why' | 'logs', task: string): string {
  return `orchestrator ${verb} ${task.startsWith('-') ? '-- ' : ''}${shellWord(task)}`;
}
