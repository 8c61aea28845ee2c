import { afterLabel, type TesterFinding } from '../../model/done.ts';
import { oneLine, printable } from '../../model/text/text.ts';

export type Reported = Pick<TesterFinding, 'title' | 'detail' | 'command'>;

/** The findings in a tester's reply, each once. Its command may be in backticks, bare, or in a fence below its label. */
export function findingsIn(reply: string): Reported[] {
  const lines = printable(reply).split('\n');
  const starts = lines.flatMap((line, at) => (afterLabel('FINDING', line) ? at : []));
  const findings = starts.map((start, index): Reported => {
    const [first = '', ...rest] = lines.slice(start, starts[index + 1]);
    const at = rest.findIndex((line) => afterLabel('REPRODUCE', line) !== undefined);
    const told = rest.slice(0, at < 0 ? undefined : at).filter((line) => afterLabel('VERDICT', line) === undefined);
    return {
      title: oneLine((afterLabel('FINDING', first) ?? '').replace(/\*\*$/, ''), 120),
      detail: told.join('\n').trim().slice(0, 1500),
      command:
        at < 0 ? undefined : commandIn([afterLabel('REPRODUCE', rest[at] ?? ''), ...rest.slice(at + 1)].join('\n')),
    };
  });
  const real = findings.filter(({ title }) => !/^\W*(?:none|n\/a|nothing)\W*$/i.test(title));
  const keyOf = ({ command, title }: Reported): string => command ?? title;
  return real.filter((one, at) => real.findIndex((other) => keyOf(other) === keyOf(one)) === at);
}

function commandIn(text: string): string | undefined {
  const line = text.split('\n')[0] ?? '';
  const command =
    /^\s*(`{3,})[\w-]*\n([^]*?)\n\s*\1/.exec(text)?.[2] ?? /^(`+)(.+?)\1(?!`)/.exec(text.trimStart())?.[2] ?? line;
  return /^\W*(?:none|n\/a)?\W*$/i.test(command) ? undefined : command.trim();
}
