import { isDeepStrictEqual } from 'node:util';
import { type Document, parseDocument } from 'yaml';

/** The text after an edit to its document. Comments stay, and so do the spacing and the ends of untouched lines. */
export function editYaml(text: string, edit: (document: Document) => void): string {
  const lines = text.split(/\r?\n/);
  const document = parseDocument(lines.join('\n'), { merge: true });
  edit(document);
  const printed = document.toString({
    lineWidth: 0,
    indent: /^( +)\w/m.exec(text)?.[1]?.length ?? 2,
    indentSeq: !/^- /m.test(text),
  });

  // The printer pads brackets and pulls comments in, so each line that says what it said before is put back.
  const before = new Map(lines.map((line) => [essenceOf(line), line]));
  const restored = printed.replace(/^.*$/gm, (line) => before.get(essenceOf(line)) ?? line);
  const same = isDeepStrictEqual(dataOf(restored), dataOf(printed));
  return (same ? restored : printed).replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n');
}

function essenceOf(line: string): string {
  return line.replace(/(?<=\S)\s+/g, '');
}

function dataOf(text: string): unknown {
  return parseDocument(text).toJS();
}
