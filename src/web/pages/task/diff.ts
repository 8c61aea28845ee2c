import { html } from 'hono/html';
import type { FilePatch, Patch } from '../../../git/patches.ts';
import { visible } from '../../../model/text/text.ts';
import { badge, empty, type Html } from '../parts.ts';

/** A longer file starts folded, unless it is guarded. */
const OPEN_LINES = 300;
const FILES_SHOWN = 500;
const KINDS: Record<string, string> = { '+': 'add', '-': 'del', '@': 'hunk' };

/** A patch, file by file. What is left out is named, since the owner may be about to approve it. */
export function diff(patch: Patch | undefined, wanted: (file: FilePatch) => boolean = () => true): Html {
  if (!patch) return empty('git no longer has these commits.');
  const all = patch.files.filter(wanted);
  const files = all.filter(({ guarded }, index) => guarded || index < FILES_SHOWN);
  const more = all.length - files.length;
  return html`${files.map((one) => file(one, patch.command))}
  ${more > 0 && html`<p class="notice warn">And ${more} more. See all with <code>${patch.command}</code></p>`}`;
}

function file({ name, guarded, added, removed, header, lines }: FilePatch, command: string): Html {
  const notes = header.filter((line) => !/^(diff|index|---|\+\+\+) /.test(line));
  const body = lines
    ? html`<pre class="diff"><code>${[
        ...notes.map((line) => html`<span class="hunk">${visible(line)}</span>`),
        ...lines.map((line) => html`<span class="${KINDS[line.charAt(0)]}">${visible(line)}</span>`),
      ]}</code></pre>`
    : html`<p class="notice warn">This is too long to show. See it with <code>${command}</code></p>`;
  const open = guarded || (lines?.length ?? 0) <= OPEN_LINES;
  return html`<details class="file" data-key="${String(guarded)} ${name}" ${open && 'open'}>
    <summary>
      <code>${visible(name)}</code> <span class="good">+${added}</span> <span class="bad">−${removed}</span>
      ${guarded && badge('warn', 'protected')}
    </summary>
    ${body}
  </details>`;
}
