import { html } from 'hono/html';
import { plural } from '../../model/text.ts';
import type { Html } from './parts.ts';

const MOST_CHARACTERS = 300_000;
/** A longer file starts folded. */
const OPEN_LINES = 300;
const KINDS: Record<string, string> = { '+': 'add', '-': 'del', '@': 'hunk' };

/** A patch, file by file. Where it is cut short it says so, since the owner may be about to approve it. */
export function diff(patch: string, command: string): Html {
  const files = patch.slice(0, MOST_CHARACTERS).split(/(?<=\n)(?=diff --git )/);
  const left = patch.length > MOST_CHARACTERS && patch.split('\ndiff --git ').length - files.length;
  return html`${left !== false && html`<p class="notice warn">This diff is too long: the last file is cut short, and ${plural(left, 'more file')} left out. See all of it with <code>${command}</code></p>`}
  ${files.map(file)}`;
}

function file(text: string): Html {
  const [header = '', ...rest] = text.replace(/\n$/, '').split('\n');
  const name = /^diff --git a\/(.+) b\/\1$/.exec(header)?.[1] ?? header.replace('diff --git ', '');
  const start = rest.findIndex((line) => line.startsWith('@@'));
  const body = start < 0 ? [] : rest.slice(start);
  // What is left of the header tells of a new mode, a rename or a binary file.
  const notes = rest.slice(0, start < 0 ? undefined : start).filter((line) => !/^(index|---|\+\+\+) /.test(line));
  const count = (sign: string): number => body.filter((line) => line.startsWith(sign)).length;
  const lines = [
    ...notes.map((line) => html`<span class="hunk">${line}</span>`),
    ...body.map((line) => html`<span class="${KINDS[line.charAt(0)]}">${visible(line)}</span>`),
  ];
  return html`<details class="file" data-key="${name}" ${body.length <= OPEN_LINES && 'open'}>
    <summary>
      <code>${name}</code> <span class="good">+${count('+')}</span> <span class="bad">−${count('-')}</span>
    </summary>
    <pre class="diff" tabindex="0"><code>${lines}</code></pre>
  </details>`;
}

/** Marks that reorder text could make code read as other than it runs. */
function visible(line: string): string {
  return line.replace(
    /[\u202A-\u202E\u2066-\u2069]/g,
    (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`,
  );
}
