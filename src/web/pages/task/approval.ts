import { html } from 'hono/html';
import { short } from '../../../model/text/text.ts';
import type { Patch } from '../../../git/patches.ts';
import type { Move, ShownChange } from '../../shown-change.ts';
import type { Site } from '../../site.ts';
import { diff } from './diff.ts';
import { card, commit, empty, type Html, link } from '../parts.ts';
import { commandButton } from './task-commands.ts';

/** The most lines of a diff that an action item shows in place. */
const ITEM_LINES = 24;

/** For a change that is read as one of several: the page of the next, and the decisions other than Approve. */
interface Sitting {
  next: string;
  others: Html;
}

/** A change's diff, its guarded edits first. Approve comes right after those, or in a sitting after all. */
export function changeCard(site: Site, shown: ShownChange, sitting?: Sitting): Html {
  const { sha, patch, awaitsApproval, move } = shown;
  const whole = patch?.files.every(({ guarded, lines }) => !guarded || lines) === true;
  const approval = whole
    ? html`${approveButton(site, shown, sitting?.next)}
      ${!sitting && html`<p class="muted">It holds for this commit alone, which still has to pass every other gate.</p>`}`
    : html`<p>This page cannot show all that needs approval. Read it in git, and approve it on the command line.</p>`;
  const offered = awaitsApproval && !move && approval;
  const decision =
    (offered || sitting) && html`<div class="buttons approval" id="approval">${offered}${sitting?.others}</div>`;
  const rest = diff(patch, ({ guarded }) => !guarded);
  return card(
    'diff',
    html`Diff ${commit(sha)} ${move && html`<span class="muted">as it was when this page showed it first</span>`}`,
    html`${pin(shown)}${patch && diff(patch, ({ guarded }) => guarded)}${sitting ? [rest, decision] : [decision, rest]}`,
  );
}

/** For an action item: the guarded edits and Approve if they are short, and else the way to them. */
export function approvalInPlace(site: Site, shown: ShownChange): { edits?: Html; control: Html } {
  const { task, patch, move } = shown;
  if (move) {
    const edits = html`<p class="notice warn" role="alert">${movedWords(task, move)}</p>
      ${fits(move.difference?.files) && html`<div class="inset">${difference(move)}</div>`}`;
    return { edits, control: newCommitLink(site, task, move) };
  }
  const guarded = patch?.files.filter((file) => file.guarded);
  const toDiff = (label: string, style = ''): Html =>
    html`<a class="button ${style}" href="${link(site, '/task', { id: task })}#diff" aria-label="${label} of ${task}"
      >${label}</a
    >`;
  if (!fits(guarded)) return { control: toDiff('Read the protected edits', 'primary') };
  return {
    edits: html`${pin(shown)}
      <div class="inset" ${guarded?.length === 0 && 'hidden'}>${diff(patch, (file) => file.guarded)}</div>`,
    control: html`${approveButton(site, shown)}${toDiff('Whole diff')}`,
  };
}

/** It stays in sight, wherever in the diff the owner is. */
export function movedNotice(site: Site, task: string, move: Move): Html {
  return html`<div class="notice warn spread" id="moved" role="alert">
    <p>${movedWords(task, move)}</p>
    ${newCommitLink(site, task, move)}
  </div>`;
}

export function differenceCard(id: string, move: Move): Html {
  return card(id, html`What changed from ${commit(move.from)} to ${commit(move.to)}`, difference(move));
}

function difference(move: Move): Html {
  return move.difference?.files.length === 0 ? empty('Its own edits are the same.') : diff(move.difference);
}

function movedWords(task: string, { from, to }: Move): Html {
  return html`<b>${task} has moved</b> from ${commit(from)} to ${commit(to)} since this page showed it.`;
}

function newCommitLink(site: Site, id: string, { from, to }: Move): Html {
  const url = link(site, '/task', { id, since: from });
  return html`<a class="button" href="${url}" data-key="${to}">Go on to ${short(to)}</a>`;
}

function approveButton(site: Site, { task, sha }: ShownChange, next?: string): Html {
  const label = `Approve ${short(sha)}`;
  return commandButton(site, 'approve', task, { label, body: { sha }, style: 'primary', about: `of ${task}`, next });
}

/** Tells the page's script which commit has been shown. */
function pin({ task, sha }: ShownChange): Html {
  return html`<data hidden data-seen="${task}" value="${sha}"></data>`;
}

function fits(files: Patch['files'] | undefined): boolean {
  const height = files?.reduce((sum, { lines }) => sum + 1 + (lines?.length ?? Infinity), 0);
  return height !== undefined && height <= ITEM_LINES;
}
