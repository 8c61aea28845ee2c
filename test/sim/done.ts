// Tasks that break each other's proofs, and testers that are right, wrong or never satisfied. A command here names a
// path, and fails on a tree that has it.
import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import { outlook } from '../../src/engine/explain/outlook.ts';
import type { TesterFinding } from '../../src/model/done.ts';
import type { Outcome } from '../../src/model/job.ts';
import { MINUTE, SECOND } from '../../src/model/time.ts';
import { resultJson } from '../../src/report/result.ts';
import { tick, type Ticked } from '../../src/tick/tick.ts';
import { world } from '../support/world.ts';
import { taskFile } from './fakes/codebase.ts';
import { type Edits, history, type Tree } from './fakes/git.ts';
import { Injected } from './faults.ts';
import { seeded } from './random.ts';
import { newSite } from './site.ts';

export type Tester = 'right' | 'wrong' | 'never satisfied' | 'incoherent';

const IDS = ['T1', 'T2', 'T3', 'T4'];
const TICKS = 400;
const STORMY_TICKS = 40;

export async function runToTheEnd(tester: Tester, seed: number) {
  const random = seeded(seed);
  const rounds = random.between(0, 2);
  const roles = { implementer: 'drafter', reviewer: 'second', tester: 'drafter' };
  const { config } = world([], { roles, acceptance: { rounds }, merge: { train: random.pick([1, 3]) } });
  /** What the fakes have seen, which is all that the rules are judged by. */
  const seen = {
    proved: new Set<string>(),
    accepted: new Set<string>(),
    broken: new Set<string>(),
    answers: 0,
    tests: 0,
  };

  function draft(task: string): Edits {
    const fix = site.store.saved().done?.fixes?.find((one) => one.task === task);
    if (!fix) {
      const victim = IDS.slice(0, IDS.indexOf(task)).find(() => random.chance(0.3));
      const flaw = tester === 'never satisfied' || random.chance(0.3);
      return {
        [`src/${task}`]: 'x',
        ...(victim && { [`broken/${victim}`]: 'x' }),
        ...(flaw && { [`flaw/${task}`]: 'x' }),
      };
    }
    for (const command of fix.commands)
      must(seen.proved.has(command) || seen.broken.has(command), `${task} comes of ${command}, which nobody proved`);
    const mended = Object.fromEntries(fix.commands.map((path) => [path, undefined]));
    return { ...mended, [`src/${task}`]: 'x', ...(tester === 'never satisfied' && { [`flaw/${task}`]: 'x' }) };
  }

  function test(sha: string, tree: Tree): Outcome {
    seen.tests++;
    if (tester === 'incoherent') return { kind: 'failed', reason: 'its last line was not a VERDICT line' };
    const finding = (command: string, vetted: TesterFinding['vetted']) => ({
      title: command,
      detail: '',
      command,
      vetted,
    });
    const findings =
      tester === 'wrong'
        ? [finding(`imagined/${seen.tests}`, 'passes'), finding('src/T1', 'rejected'), finding('', 'no-command')]
        : Object.keys(tree).flatMap((path) => (path.startsWith('flaw/') ? finding(path, 'proved') : []));
    for (const { command, vetted } of findings) if (vetted === 'proved') seen.proved.add(command);
    if (findings.length === 0) seen.accepted.add(sha);
    return { kind: 'tried', signedOff: findings.length === 0, reason: '', findings };
  }

  function perform({ job: { work }, assignment, done }: JobSpec, usual: () => Outcome): Outcome {
    if (work.kind === 'accept') return test(work.sha, site.git.at(work.sha).tree);
    if (work.kind === 'prove') {
      const proofs = done!.proofs!.map(({ command }) => {
        if (!(command in site.git.at(work.sha).tree)) return { command, result: 'holds' as const };
        seen.broken.add(command);
        return {
          command,
          result: 'broken' as const,
          by: history(site.git.at(work.sha)).find(({ tree }) => command in tree)!.sha,
        };
      });
      return { kind: 'proved', proofs };
    }
    const outcome = usual();
    if (work.kind !== 'verify' || outcome.kind !== 'checked') return outcome;
    const proofs = assignment!.task.proofs.map(({ command }) => ({
      source: 'proof' as const,
      command: command!,
      pass: !(command! in site.git.at(work.sha).tree),
      ms: 0,
    }));
    return {
      ...outcome,
      pass: outcome.pass && proofs.every(({ pass }) => pass),
      checks: [...outcome.checks, ...proofs],
    };
  }

  const files = IDS.map((id, at) => ({ [`task/${id}`]: `${taskFile(id, IDS.slice(0, at))[`task/${id}`]}proved` }));
  const site = newSite({
    config,
    files: Object.assign({}, ...files),
    behaviour: {
      duration: () => random.between(SECOND, 5 * MINUTE),
      mishap: () => undefined,
      mends: () => true,
      draft,
      perform,
    },
  });
  const { must, breaches } = site.referee;

  /** The tick dies just after it has saved its intent. */
  const save: typeof site.ports.store.save = async (ledger) => {
    await site.ports.store.save(ledger);
    if (random.chance(0.05)) throw new Injected('it dies');
  };

  let last: Ticked | undefined;
  for (let ticks = 0; ticks < TICKS && breaches.length === 0 && !(last?.plan.finished && !last.moved); ticks++) {
    const ports = ticks < STORMY_TICKS ? { ...site.ports, store: { ...site.ports.store, save } } : site.ports;
    const result = await tick(ports).catch((error: Error) => must(error instanceof Injected, error.stack!));
    last = result && 'plan' in result ? result : undefined;
    for (const { state, sha } of last ? resultJson(last).acceptance : [])
      must(state !== 'accepted' || seen.accepted.has(sha!), `${sha} is called accepted, and no tester accepted it`);
    seen.answers +=
      last?.events.filter(({ message }) => /^(the tester accepts|BLOCK by the tester)/.test(message)).length ?? 0;
    must(seen.answers <= rounds + 1, 'the tester has more rounds than the config allows');
    site.woken = last?.moved ?? false;
    site.passTime(site.now() + SECOND);
    site.passTime(site.now() + config.interval, { orWoken: true });
  }
  must(
    breaches.length > 0 || (last?.plan.finished === true && outlook(last.plan).kind === 'done'),
    `it never ends: ${JSON.stringify(last?.plan.waits)}`,
  );
  const left = Object.keys(site.git.tip().tree);
  must(breaches.length > 0 || !left.some((path) => path.startsWith('broken/')), 'it ends with a proof broken');
  const state = last && resultJson(last).acceptance[0].state;
  must(state !== 'accepted' || !left.some((path) => path.startsWith('flaw/')), 'it is accepted with a flaw');
  return { breaches, state, rounds, broken: seen.broken.size, proved: seen.proved.size };
}
