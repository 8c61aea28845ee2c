/** A key as `git config --list` prints it, and its value. */
export type Setting = [key: string, value: string];

/** Reads the entries of `git config --list -z`. A key with no value is true. */
export function parseSettings(entries: string[]): Setting[] {
  return entries.map((entry) => {
    const [key = '', ...value] = entry.split('\n');
    return [key, value.length === 0 ? 'true' : value.join('\n')];
  });
}

/** The text of a config file. `git config` would take a process for each key. */
export function configText(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return settings
    .map(([key, value]) => {
      const [section, ...rest] = key.split('.');
      const name = rest.pop();
      return `[${section}${rest.length > 0 ? ` ${quoted(rest.join('.'))}` : ''}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join('');
}
