import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError } from '../model/errors.ts';

/** The text of a file: UTF-8, or what its byte order mark says. `name` is for the error. */
export function decodeText(bytes: Uint8Array, name: string): string {
  let text: string | undefined;
  try {
    text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    // Reported below. A guess at a code page would garble most of them in silence.
  }
  if (text === undefined || text.includes('\0')) throw new InputError(`${name} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

/** A replacement in decoded text, by UTF-16 offsets. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** A file that `decodeText` has read, with edits that do not overlap applied. Every byte outside them stays. */
export function editText(bytes: Uint8Array, edits: readonly TextEdit[]): Uint8Array {
  const marked = getBOMEncoding(bytes);
  const text = new TextDecoder(marked ?? 'utf-8').decode(bytes);
  let [edited, kept] = [marked ? '\uFEFF' : '', 0];
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    edited += text.slice(kept, edit.start) + edit.text;
    kept = edit.end;
  }
  const saved = Buffer.from(edited + text.slice(kept), marked?.startsWith('utf-16') ? 'utf-16le' : 'utf-8');
  return marked === 'utf-16be' ? saved.swap16() : saved;
}
