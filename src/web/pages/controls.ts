import { html } from 'hono/html';
import type { OwnerCommand } from '../../engine/owner/command.ts';
import type { View } from '../../engine/ports.ts';
import { decisionOn } from '../../engine/situation.ts';
import type { Ledger } from '../../model/ledger.ts';
import type { Site } from '../site.ts';
import { api, type Html } from './parts.ts';

export interface Action {
  label: string;
  url: string;
  method?: 'POST' | 'PATCH' | 'DELETE';
  body?: object;
  style?: 'primary' | 'danger';
  /** What it is about, for those who do not see the row that it is in. */
  about?: string;
  confirm?: string;
  /** Fields whose values are added to the body. */
  fields?: Html;
  /** What it answers, where the request does not say. Text that was typed for one question is never sent for the next. */
  key?: string;
  off?: boolean;
}

/** A button that sends a request. Its key holds the whole request, so an update never changes what it does in place. */
export function button({
  label,
  url,
  method = 'POST',
  body = {},
  style,
  about,
  confirm,
  fields,
  key,
  off,
}: Action): Html {
  const json = JSON.stringify(body);
  return html`<form
    class="action"
    autocomplete="off"
    data-key="${method} ${url} ${json} ${key}"
    data-send="${method} ${url}"
    data-body="${json}"
    data-confirm="${confirm}"
  >
    ${fields}<button
      class="${style}"
      aria-label="${about === undefined ? label : `${label} ${about}`}"
      ${off && 'disabled'}
    >
      ${label}
    </button>
  </form>`;
}

export function commandButton(
  site: Site,
  body: { verb: OwnerCommand['verb']; task: string; sha?: string },
  action: Omit<Action, 'url'>,
): Html {
  return button({ url: api(site, '/rulings'), body, about: body.task, ...action });
}

/** The commands that make sense for a task as it stands, and need no words. */
export function commandButtons(site: Site, { plan }: View, task: string): Html[] {
  const state = plan.tasks.find(({ id }) => id === task)?.state;
  const { held, cancelled } = decisionOn(plan.ledger, task) ?? {};
  if (state === undefined || state === 'done' || (state === 'skipped' && !cancelled)) return [];
  const wait = plan.waits.find((one) => one.task === task);
  const retries = wait?.reason !== 'agent-blocked' && wait?.command?.startsWith('orchestrator retry') === true;
  return [
    (held || cancelled || retries) &&
      commandButton(site, { verb: 'retry', task }, { label: 'Retry', style: 'primary' }),
    !held && !cancelled && commandButton(site, { verb: 'hold', task }, { label: 'Hold' }),
    !cancelled &&
      commandButton(
        site,
        { verb: 'cancel', task },
        { label: 'Cancel', style: 'danger', confirm: `Give up ${task}? Its jobs end, and its work is kept.` },
      ),
  ].filter((offered) => offered !== false);
}

export function answerForm(site: Site, { plan }: View, task: string): Html | undefined {
  const asked = plan.waits.find((wait) => wait.task === task && wait.reason === 'agent-blocked');
  const fields = textField('note', 'Your answer', `for ${task}`);
  return (
    asked &&
    commandButton(site, { verb: 'retry', task }, { label: 'Retry', style: 'primary', fields, key: asked.detail })
  );
}

/** `current` stays in its place, switched off, so that its neighbours keep theirs. */
export function modeButton(site: Site, mode: Ledger['mode'], current = false): Html {
  const label = { paused: 'Pause', draining: 'Drain', running: 'Resume' }[mode];
  const style = mode === 'running' && !current ? 'primary' : undefined;
  return button({ label, url: api(site, '/mode'), body: { mode }, style, off: current });
}

function textField(name: string, label: string, about: string): Html {
  return html`<input
    name="${name}"
    placeholder="${label}"
    aria-label="${label} ${about}"
    required
    pattern=".*\\S.*"
    title="Spaces alone say nothing"
  />`;
}
