/** A shell line (sh; cmd.exe on Windows) or an argv list. */
export type Command = string | string[];

export function showCommand(command: Command): string {
  return typeof command === 'string' ? command : command.map(shellWord).join(' ');
}

/** One word as it would be typed into a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_@+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
