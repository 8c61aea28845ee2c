// GitLab carries out a line such as /merge or /close in any comment or description, with the rights of whoever sends it.

/** GitLab's list of commands keeps growing, and its versions differ on what counts as code. So this takes any name, anywhere. */
const QUICK_ACTION = /^([ \t]*)(?=\/[^\s/]+(?:\s|$))/gm;

/** Reads the same, and does nothing. GitLab drops carriage returns before it looks for commands. */
export function defused(text: string): string {
  return text.replaceAll('\r', '').replace(QUICK_ACTION, '$1\u2060');
}

/** A text of ours, as it was before it was sent. */
export function restored(text: string): string {
  return text.replace(/^([ \t]*)\u2060(?=\/)/gm, '$1');
}
