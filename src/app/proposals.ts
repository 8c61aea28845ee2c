import { answerProposal, type ProposalCommand } from '../engine/proposals/answer.ts';
import { observe } from '../tick/observe.ts';
import { withLedger } from './owner.ts';
import { openWorkspace } from './workspace.ts';

/** What `--json` and the API give. */
export interface ProposalReply extends Pick<ProposalCommand, 'verb' | 'n'> {
  effect: boolean;
  message: string;
  /** The change that adds it to the roadmap, or the issue that it has become. */
  task?: string;
  url?: string;
}

/** Accepts or dismisses a proposal in the repository at `dir`. */
export async function giveProposalAnswer(dir: string, given: ProposalCommand): Promise<ProposalReply> {
  const { verb, n } = given;
  const ports = await openWorkspace(dir);
  return withLedger(ports, async (before) => {
    const world = await observe(ports, before, { fetch: verb === 'accept' });
    const { ledger, events, effect, message, task, issue } = answerProposal(world, given);
    const opened = issue && (await ports.source.open?.(issue));
    await ports.store.save(ledger);
    await ports.store.record(events);
    const words = `Follow-up ${n}: ${message}${opened ? `: ${opened.url}` : ''}`;
    return { verb, n, effect, message: words, task, ...opened };
  });
}
