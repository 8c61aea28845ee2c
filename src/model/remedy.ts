import { shellWord } from './command.ts';
import { short } from './text/text.ts';

/** What the owner can do to end a wait. Code decides by its `verb`, and only `commandLine` puts it into words. */
export type Remedy =
  | { verb: TaskVerb; task: string; keepHold?: boolean; sha?: string }
  /** `lifts` is a name that `--only` takes. The flag is left out where that is all there is to lift: `alone`. */
  | { verb: 'resume'; lifts: string; alone?: boolean }
  | { verb: 'adopt'; pr: number; task: string }
  | { verb: 'run'; plan?: string }
  | { verb: 'harness test'; alias: string }
  | { verb: 'doctor' | 'tasks' | 'tick' }
  /** A line for another program, such as git. */
  | { verb: 'shell'; line: string };

type TaskVerb =
  | 'answer'
  | 'approve'
  | 'overrule'
  | 'release'
  | 'retry'
  | 'hand-back'
  | 'revise'
  | 'note'
  | 'hold'
  | 'take'
  | 'cancel'
  | 'revert'
  | 'why'
  | 'diff'
  | 'logs';

/** The remedy as a command that is safe to paste, whatever a task's id holds. The owner fills in what is in quotes. */
export function commandLine(remedy: Remedy): string {
  return remedy.verb === 'shell' ? remedy.line : ['orchestrator', remedy.verb, ...argumentsOf(remedy)].join(' ');
}

/** One command that approves several changes, each at the commit that is named. */
export function approvalLine(commits: Array<{ task: string; sha: string }>): string {
  const tasks = commits.map(({ task }) => shellWord(task));
  const pins = ['--sha', commits.map(({ sha }) => short(sha)).join(',')];
  const words = commits.some(({ task }) => task.startsWith('-')) ? [...pins, '--', ...tasks] : [...tasks, ...pins];
  return ['orchestrator', 'approve', ...words].join(' ');
}

function argumentsOf(remedy: Remedy): string[] {
  if (remedy.verb === 'resume') return remedy.alone ? [] : ['--only', shellWord(remedy.lifts)];
  if (remedy.verb === 'adopt') return [String(remedy.pr), '--task', shellWord(remedy.task)];
  if (remedy.verb === 'run') return [...(remedy.plan === undefined ? [] : [shellWord(remedy.plan)]), '--until-idle'];
  if (remedy.verb === 'harness test') return [shellWord(remedy.alias)];
  if (!('task' in remedy)) return [];
  const { verb, task, keepHold, sha } = remedy;
  const operands = [
    shellWord(task),
    ...(verb === 'answer' ? ['"your answer"'] : verb === 'revise' ? ['"what to change"'] : []),
  ];
  const options = verb === 'overrule' ? ['--reason "why"'] : keepHold ? ['--keep-hold'] : [];
  if (sha !== undefined) options.push('--sha', short(sha));
  return task.startsWith('-') ? [...options, '--', ...operands] : [...operands, ...options];
}
