const VOUCHES = /^[ \t]*(?:signed-off|reviewed|acked|approved|tested)-by[ \t]*:(.*)(?:\n|$)/gim;
/** The lines that the orchestrator adds, which an agent sees in `git log` and imitates. */
const RECORD = /^(?:Orchestrator-[\w-]+[ \t]*:.*(?:\n[ \t].*)*|Drafted by .*\)\.)(?:\n|$)/gim;
/** Git ignores all that follows this line, trailers included. */
const SCISSORS = /^(\S+ -{24} )>8(?= -{24}$)/gm;

/** A message in which nobody vouches for the commit but its `makers`: the addresses of its author and committer. */
export function withoutOthersWord(text: string, makers: string[] = []): string {
  const isMaker = (who: string): boolean => makers.some((one) => who.toLowerCase().includes(`<${one.toLowerCase()}>`));
  return text.replace(VOUCHES, (line, who: string) => (/^\s*signed/i.test(line) && isMaker(who) ? line : ''));
}

/** An author's text with nothing that passes for the orchestrator's record, or hides it. */
export function withoutRecord(text: string): string {
  return text
    .replace(RECORD, '')
    .replace(/^Evidence:/gm, 'Claimed:')
    .replace(SCISSORS, '$1--')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+|\n+$/g, '');
}
