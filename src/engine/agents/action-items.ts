import { harnessNamed } from '../../config/agents/harnesses.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import { BASE, CI, MACHINE, SETUP, SIGNER } from '../../model/allowance.ts';
import type { Need } from '../../model/plan.ts';
import { isPaused, type Trouble } from '../../model/trouble.ts';
import { tasksThatMet } from '../blame.ts';
import { resumeOf } from '../owner/verbs/mode.ts';
import { stopNotice } from './budget.ts';
import type { AgentContext } from '../situation.ts';
import { localTime } from './local-time.ts';

/** `stuck`: waiting will not help. */
type Item = Need & { stuck: boolean };

const EFFECTS = new Map([
  [SIGNER, 'Nothing can be committed'],
  [SETUP, 'No job can start'],
  [CI, 'The forge starts no CI job'],
  [MACHINE, 'No job can run'],
]);

const FAILURES_TO_TELL = 3;
const FAILURES_TO_GIVE_UP = 5;

export function allowanceItems(context: AgentContext): Item[] {
  const items = context.ledger.troubles
    .filter((trouble) => trouble.action === 'job' && isPaused(trouble, context.now) && isInUse(trouble, context))
    .filter(
      ({ subject, cause, count }) =>
        cause === 'login' ||
        cause === 'sandbox' ||
        cause === 'unknown' ||
        count >= (subject === CI ? 1 : FAILURES_TO_TELL),
    )
    .map((cooldown) => itemFor(cooldown, context));
  const stopped = stopNotice(context);
  if (stopped === undefined) return items;
  const message = `No agent starts: ${stopped}. To go on, move or remove it in ${CONFIG_PATH}.`;
  return [...items, { message, remedy: { verb: 'tick' }, stuck: true }];
}

function isInUse({ subject }: Trouble, { config }: AgentContext): boolean {
  const alias = aliasIn(subject);
  // A red base has an action item of its own.
  if (alias === undefined) return subject !== BASE;
  const harness = harnessNamed(config, alias);
  return harness !== undefined && harness.enabled !== false;
}

function itemFor({ subject, cause, detail, until, count }: Trouble, context: AgentContext): Item {
  const alias = aliasIn(subject);
  const name = subject === 'hardware' ? 'The hardware rig' : `The ${subject.replace(':', ' ')}`;
  const trouble = cause === 'login' ? 'needs a new login' : `is unavailable${count > 1 ? ` (${count} tries)` : ''}`;
  const what = EFFECTS.get(subject) ?? `${name} ${trouble}`;
  const [met, another] = tasksThatMet(context.ledger, subject);
  const hint = met !== undefined && another === undefined ? ` Only ${met} has met this, so it may be the cause.` : '';
  return {
    message: `${what}: ${detail.replace(/\.$/, '')}.${hint} It is tried again at ${localTime(until, context.utcOffset)}.`,
    remedy: alias === undefined ? resumeOf(context, subject) : { verb: 'harness test', alias },
    stuck: ['login', 'sandbox', 'crash'].includes(cause) || subject === SETUP || count >= FAILURES_TO_GIVE_UP,
  };
}

function aliasIn(subject: string): string | undefined {
  return /^harness:(.*)$/s.exec(subject)?.[1];
}
