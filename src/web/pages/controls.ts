import { html } from 'hono/html';
import type { Ledger } from '../../model/ledger.ts';
import type { Site } from '../site.ts';
import { api, type Html } from './parts.ts';

interface Face {
  label: string;
  /** What it does, in a line. */
  hint?: string;
  body?: object;
}

export interface Action extends Face {
  url: string;
  method?: 'POST' | 'PATCH' | 'DELETE';
  style?: 'primary' | 'danger';
  /** What it is about, for those who do not see the row that it is in. */
  about?: string;
  confirm?: string;
  /** Fields whose values are added to the body. */
  fields?: Html;
  /** A second button, which adds its own `body`. */
  variant?: Face;
  /** What it answers, where the request does not say. Text that was typed for one question is never sent for the next. */
  key?: string;
  off?: boolean;
  /** The page to go on to, once it has succeeded. */
  next?: string;
}

/** A button that sends a request. Its key holds the whole request, so an update never changes what it does in place. */
export function button(action: Action): Html {
  const { url, method = 'POST', body = {}, style, about, confirm, fields, variant, key, off, next } = action;
  const json = JSON.stringify(body);
  const face = ({ label, hint }: Face, adds: object = {}): Html =>
    html`<button
      class="${style}"
      aria-label="${about === undefined ? label : `${label} ${about}`}"
      title="${hint}"
      data-body="${JSON.stringify(adds)}"
      ${off && 'disabled'}
    >
      ${label}
    </button>`;
  return html`<form
    class="action"
    autocomplete="off"
    data-key="${method} ${url} ${json} ${key}"
    data-send="${method} ${url}"
    data-body="${json}"
    data-confirm="${confirm}"
    data-next="${next}"
  >
    ${fields}${face(action)}${variant && face(variant, variant.body)}
  </form>`;
}

/** The present mode's stays in its place, switched off, so that its neighbours keep theirs. */
export function modeButtons(site: Site, present: Ledger['mode']): Html[] {
  const url = api(site, '/mode');
  return [
    button({ label: 'Pause', url, body: { mode: 'paused' }, off: present === 'paused' }),
    button({ label: 'Drain', url, body: { mode: 'draining' }, off: present === 'draining' }),
    resumeButton(site, 'pause', present === 'running'),
  ];
}

/** It names the one thing that it lifts, so it never lifts a halt that the page has yet to show. */
export function resumeButton(site: Site, only: string | undefined, off = false): Html {
  return button({ label: 'Resume', url: api(site, '/mode'), body: { mode: 'running', only }, style: 'primary', off });
}

export function textField(name: string, label: string, task: string, { required } = { required: true }): Html {
  return html`<input
    name="${name}"
    placeholder="${label}"
    aria-label="${label} for ${task}"
    maxlength="10000"
    ${required && html`required pattern=".*\\S.*" title="Spaces alone say nothing"`}
  />`;
}
