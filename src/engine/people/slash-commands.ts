import { asRendered, printable } from '../../model/text/text.ts';

export const SLASH_VERBS = ['approve', 'hold', 'release', 'retry', 'cancel', 'answer', 'revise'] as const;
/** The longer form is for GitLab, which takes `/approve` for its own. */
const COMMAND = new RegExp(
  String.raw`^ {0,3}/(?:orchestrator +)?(${SLASH_VERBS.join('|')})(?:[.,:!]?\s+(.*)|[.!]?)$`,
  'i',
);
const FENCE = /^\s*(`{3,}|~{3,})/;

export interface SlashCommand {
  verb: (typeof SLASH_VERBS)[number];
  text: string;
}

/**
 * A comment's commands, and what it says besides. A command starts a line that is neither quoted nor code. The text of
 * `/answer` and `/revise` runs on to the next command.
 */
export function readComment(body: string): { commands: SlashCommand[]; prose: string } {
  const commands: SlashCommand[] = [];
  const prose: string[] = [];
  const isCode = codeFences();
  for (const line of printable(asRendered(body)).split('\n')) {
    const [, name, text = ''] = (!isCode(line) && COMMAND.exec(line)) || [];
    const [verb, last] = [SLASH_VERBS.find((one) => one === name?.toLowerCase()), commands.at(-1)];
    if (verb) commands.push({ verb, text });
    else if (last && instructs(last)) last.text += `\n${line}`;
    else prose.push(line);
  }
  return { commands: commands.map(({ verb, text }) => ({ verb, text: text.trim() })), prose: prose.join('\n').trim() };
}

/** Given a text's lines in turn, tells for each whether a fence is open before it. */
export function codeFences(): (line: string) => boolean {
  let fence: string | undefined;
  return (line) => {
    const open = fence !== undefined;
    const mark = FENCE.exec(line)?.[1];
    if (fence === undefined) fence = line.trim().slice(mark?.length).includes('`') ? undefined : mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    return open;
  };
}

/** Whether the command's text, and the prose before it, are meant for an agent. */
export function instructs({ verb }: SlashCommand): boolean {
  return verb === 'answer' || verb === 'revise';
}

/** Whether the prose beside the command asks for nothing. */
export function concludes({ verb }: SlashCommand): boolean {
  return verb === 'approve' || verb === 'cancel';
}

/** What a comment on an issue adds to its task. */
export function taskWordsIn(body: string): string {
  const { commands, prose } = readComment(body);
  const texts = commands.filter(instructs).map(({ text }) => text);
  return texts.length === 0 && commands.some(concludes) ? '' : [prose, ...texts].filter(Boolean).join('\n\n');
}
