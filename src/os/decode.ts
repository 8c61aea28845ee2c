import { isUtf8 } from 'node:buffer';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'windows-1252';

/**
 * The encoding that a text file was saved in: by its byte order mark, else UTF-8 if it is valid, else Windows'.
 * No library reads these files as the first release did. chardet takes a short Windows-1252 line for Shift JIS and misses
 * unmarked UTF-16, and jschardet reads only a file's start and costs half an idle tick to load.
 */
export function encodingOf(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  // Without a mark, UTF-16 shows in the zero half of its first letters.
  if (bytes[0] && bytes[1] === 0 && bytes[2] && bytes[3] === 0) return 'utf-16le';
  if (bytes[0] === 0 && bytes[1] && bytes[2] === 0 && bytes[3]) return 'utf-16be';
  return isUtf8(bytes) ? 'utf-8' : 'windows-1252';
}

/** The text of a file, without its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const decoder = new TextDecoder(encodingOf(bytes), { ignoreBOM: true });
  // Streaming avoids a fast path in some Node 20 releases that reads Windows-1252 as Latin-1.
  return decoder.decode(bytes.subarray(markLength(bytes)), { stream: true }) + decoder.decode();
}

/** A replacement in decoded text, by UTF-16 offsets. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** The file with edits that do not overlap applied. Every byte outside them stays as it was saved. */
export function editText(bytes: Uint8Array, edits: readonly TextEdit[]): Uint8Array {
  const encoding = encodingOf(bytes);
  const text = decodeText(bytes);
  const parts: Uint8Array[] = [];
  let kept = 0;
  let read = 0;
  let offset = markLength(bytes);
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    offset += encode(text.slice(read, edit.start), encoding).length;
    parts.push(bytes.subarray(kept, offset), encode(edit.text, encoding));
    offset += encode(text.slice(edit.start, edit.end), encoding).length;
    kept = offset;
    read = edit.end;
  }
  return Buffer.concat([...parts, bytes.subarray(kept)]);
}

function markLength([first, second, third]: Uint8Array): number {
  if (first === 0xef && second === 0xbb && third === 0xbf) return 3;
  return (first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff) ? 2 : 0;
}

function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf-16be') return Buffer.from(text, 'utf-16le').swap16();
  return Buffer.from(text, encoding === 'windows-1252' ? 'latin1' : encoding);
}
