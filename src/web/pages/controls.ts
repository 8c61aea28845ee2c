import { html } from 'hono/html';
import type { View } from '../../engine/ports.ts';
import { decisionOn } from '../../engine/situation.ts';
import type { Ledger } from '../../model/ledger.ts';
import { short } from '../../model/text.ts';
import type { Site } from '../site.ts';
import { api, type Html } from './parts.ts';

export interface Action {
  label: string;
  url: string;
  method?: 'PATCH' | 'DELETE';
  body?: object;
  style?: 'primary' | 'danger';
  /** What it is about, for those who do not see the row that it is in. */
  about?: string;
  confirm?: string;
  /** Fields whose values are added to the body. */
  fields?: Html;
}

/** A button that sends a request. Its key holds the whole request, so an update never changes what it does in place. */
export function button({ label, url, method, body = {}, style, about, confirm, fields }: Action): Html {
  const json = JSON.stringify(body);
  return html`<form
    class="action"
    data-key="${url} ${json}"
    data-send="${method ?? 'POST'} ${url}"
    data-body="${json}"
    data-confirm="${confirm}"
  >
    ${fields}<button class="${style}" aria-label="${about === undefined ? label : `${label} ${about}`}">
      ${label}
    </button>
  </form>`;
}

/** The rulings that make sense for a task as it stands. */
export function commandButtons(site: Site, { world, plan }: View, task: string): Html[] {
  const state = plan.tasks.find(({ id }) => id === task)?.state;
  const { held, cancelled } = decisionOn(plan.ledger, task) ?? {};
  if (state === undefined || state === 'done' || (state === 'skipped' && !cancelled)) return [];
  const wait = plan.waits.find((one) => one.task === task);
  const change = world.ledger.changes.find((open) => open.task === task);
  const sha = change && world.git.branches.get(change.branch)?.head;
  const ownerCommand = (label: string, body: object, rest: Partial<Action> = {}): Html =>
    button({ label, url: api(site, '/rulings'), body: { task, ...body }, about: task, ...rest });

  const answer = html`<input name="note" placeholder="Your answer" aria-label="Your answer for ${task}" required />`;
  return [
    sha !== undefined &&
      (wait?.reason === 'protected' || wait?.reason === 'approval') &&
      ownerCommand(`Approve ${short(sha)}`, { verb: 'approve', sha }, { style: 'primary', about: `of ${task}` }),
    (held || cancelled || wait?.command?.startsWith('orchestrator retry') === true) &&
      ownerCommand(
        'Retry',
        { verb: 'retry' },
        { style: 'primary', fields: wait?.reason === 'agent-blocked' ? answer : undefined },
      ),
    !held && !cancelled && ownerCommand('Hold', { verb: 'hold' }),
    !cancelled &&
      ownerCommand(
        'Cancel',
        { verb: 'cancel' },
        { style: 'danger', confirm: `Give up ${task}? Its jobs end, and its work is kept.` },
      ),
  ].filter((offered) => offered !== false);
}

export function modeButton(site: Site, mode: Ledger['mode']): Html {
  const label = { paused: 'Pause', draining: 'Drain', running: 'Resume' }[mode];
  return button({ label, url: api(site, '/mode'), body: { mode }, style: mode === 'running' ? 'primary' : undefined });
}
