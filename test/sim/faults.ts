import { ForgeError } from '../../src/model/forge.ts';
import type { Ports } from '../../src/engine/ports.ts';
import { MINUTE } from '../../src/model/time.ts';
import { tick } from '../../src/tick/tick.ts';
import { HAPPENINGS } from './outside.ts';
import type { Random } from './random.ts';
import type { Site } from './site.ts';

export class Injected extends Error {}

const FAULTY = ['store', 'repository', 'source', 'forge', 'runner', 'machine', 'reporter'] as const;
const FAULTS = ['fails', 'acts, then fails', 'crashes', 'acts, then crashes', 'meets', 'meets', 'meets', 'overlaps'];
/** The rare calls with side effects are where a fault is most likely to matter. */
const WEIGHTS = { merge: 12, publish: 6, collect: 5, deleteBranch: 5, rerun: 5, end: 5, start: 2, describe: 4 };

/** The ports of one tick's process. Any call may go wrong, and after a crash none has an effect. */
export function faultyPorts(site: Site, random: Random, rate: number, log: (line: string) => void): Ports {
  let dead = false;

  async function call(port: string, method: string, act: () => Promise<unknown>) {
    if (dead) throw new Injected('the process is dead');
    if (!random.chance(rate * (WEIGHTS[method] ?? 1))) return act();
    const fault = random.pick(FAULTS)!;
    log(`${port}.${method} ${fault}`);
    site.referee.sight.disturb();
    if (fault === 'meets') happen(site, random, log);
    if (fault === 'overlaps') await tick(site.ports);
    if (fault === 'meets' || fault === 'overlaps') return act();

    if (fault.startsWith('acts')) await act();
    dead = fault.endsWith('crashes');
    if (dead || method === 'lock') site.store.holderDied();
    if (port !== 'forge' || !site.hosted || random.chance(0.7)) throw new Injected(`${method} went wrong`);
    throw new ForgeError('the rate limit is reached', { retryAt: site.now() + random.between(1, 30) * MINUTE });
  }

  const ports = { ...site.ports };
  const faulty = (port: string, methods: object) =>
    Object.fromEntries(
      Object.entries(methods).map(([method, act]) => [
        method,
        typeof act === 'function'
          ? (...args: unknown[]) => call(port, method, () => act(...args))
          : act && faulty(port, act),
      ]),
    );
  for (const port of FAULTY) ports[port] = faulty(port, site.ports[port]);
  return ports;
}

export function happen(site: Site, random: Random, log: (line: string) => void) {
  const what = random.pick(HAPPENINGS)!(site, random);
  site.hosted?.notice();
  if (what) log(what);
}
