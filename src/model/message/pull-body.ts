import { digest } from '../digest.ts';

const DIVIDER = /^<!-- roadmap-orchestrator (\S+): .*-->$/m;

/** The divider has the description's digest, by which a person's edit to it is noticed. */
export function joinedBody(description: string, evidence: string): string {
  const divider = `<!-- roadmap-orchestrator ${digest(description.trim())}: what follows is rewritten. Edits above are kept. -->`;
  return `${description.trim()}\n\n${divider}\n\n${evidence.trim()}`;
}

/** The text to replace a pull request's with. A description that a person has edited, or ticked a box in, is kept. */
export function refreshedBody(current: string, fresh: string): string {
  const text = current.replaceAll('\r\n', '\n');
  const [theirs, ours] = [DIVIDER.exec(text), DIVIDER.exec(fresh)];
  if (!theirs || !ours) return fresh;
  const description = text.slice(0, theirs.index).trim();
  if (digest(description) === theirs[1]) return fresh;
  return `${description}\n\n${theirs[0]}${fresh.slice(ours.index + ours[0].length)}`;
}
