import { asRendered, printable } from '../../model/text/text.ts';

const VERBS = ['approve', 'hold', 'release', 'retry', 'cancel', 'answer', 'revise'] as const;
const COMMAND = new RegExp(String.raw`^ {0,3}/(${VERBS.join('|')})(?:[.,:!]?\s+(.*)|[.!]?)$`, 'i');
const FENCE = /^\s*(`{3,}|~{3,})/;

export interface SlashCommand {
  verb: (typeof VERBS)[number];
  text: string;
}

/**
 * A comment's commands, and what it says besides. A command starts a line that is neither quoted nor code. The text of
 * `/answer` and `/revise` runs on to the next command.
 */
export function readComment(body: string): { commands: SlashCommand[]; prose: string } {
  const commands: SlashCommand[] = [];
  const prose: string[] = [];
  let fence: string | undefined;
  for (const line of printable(asRendered(body)).split('\n')) {
    const [, name, text = ''] = (fence === undefined && COMMAND.exec(line)) || [];
    const mark = FENCE.exec(line)?.[1];
    if (fence === undefined) fence = line.trim().slice(mark?.length).includes('`') ? undefined : mark;
    else if (mark?.startsWith(fence)) fence = undefined;

    const [verb, last] = [VERBS.find((one) => one === name?.toLowerCase()), commands.at(-1)];
    if (verb) commands.push({ verb, text });
    else if (last?.verb === 'answer' || last?.verb === 'revise') last.text += `\n${line}`;
    else prose.push(line);
  }
  return { commands: commands.map(({ verb, text }) => ({ verb, text: text.trim() })), prose: prose.join('\n').trim() };
}
