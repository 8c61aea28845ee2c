import type { Sequence } from '../config/sources.ts';
import type { Problem, Task } from '../model/task.ts';
import type { TextEdit } from '../os/decode.ts';

/** A task as its reader found it, before ids are made unique and references are resolved. */
export interface ParsedTask extends Omit<Task, 'dependsOn' | 'fingerprint' | 'groundRules'> {
  /** Set when the id is only a slug: what tells it from another task with the same title. */
  context?: string;
  /** Other names that mean this task, alone or with others: its steps' ids, its phase. */
  aliases: string[];
  /** Prerequisites as written. */
  needs: string[];
  /** Tasks that name this one's completion as their prerequisite, as written here. */
  blocks: string[];
  /** It has a field for prerequisites, even if that says "none". */
  statesNeeds?: boolean;
  /** The place of its phase among the phases. */
  phase?: number;
  /** It may run beside a neighbour that says so too. */
  parallel?: boolean;
  /** Prerequisites that the format implies. */
  follows: ParsedTask[];
  /** Those of `follows` that a sentence, a field or an arrow gives. */
  mentioned?: ParsedTask[];
  /** What it says, line by line, without marks, layout or evidence. */
  wording: string[];
  /** The state of its steps' boxes. */
  boxStates: string;
  /** The edits to `file` that mark it done. */
  marks: TextEdit[];
}

/** Tasks that share ground rules and refer to each other by short ids: one file, or one folder of briefs. */
export interface Sheet {
  file: string;
  parsedTasks: ParsedTask[];
  groundRules: string;
  problems: Problem[];
  /** Goes before every id, where a folder holds several sheets. */
  scope?: string;
  /** Tells it from other sheets, when that is not done by its file's name. */
  name?: string;
  /** Ids of work that is finished and no longer listed. */
  finished?: string[];
  /** Whether a number that is no id means a position. */
  positional?: boolean;
  reading?: Reading;
}

/** How a sheet was read, for the owner to check. */
export interface Reading {
  /** A shape or a format. */
  from: string;
  sequence?: Sequence;
  /** Boxes that were not taken for work. */
  conditions?: number;
}

export const DEFAULT_PRIORITY = 2;

export function parsedTask(
  known: Pick<ParsedTask, 'id' | 'title' | 'file' | 'line' | 'text'> & Partial<ParsedTask>,
): ParsedTask {
  return {
    status: 'open',
    priority: DEFAULT_PRIORITY,
    acceptance: [],
    proofs: [],
    files: [],
    hardware: false,
    docs: false,
    aliases: [],
    needs: [],
    blocks: [],
    follows: [],
    wording: [],
    boxStates: '',
    marks: [],
    ...known,
  };
}
