import type { Command } from 'commander';
import { giveProposalAnswer } from '../../app/proposals.ts';
import { openWorkspace } from '../../app/workspace.ts';
import type { ProposalCommand } from '../../engine/proposals/answer.ts';
import { openProposals } from '../../engine/proposals/collect.ts';
import { oneLine, printable } from '../../model/text/text.ts';
import { look } from '../../tick/tick.ts';
import { wholeNumber } from '../arguments.ts';
import { paint, print, printJson, withExamples, wrap } from '../output.ts';

interface Flags {
  json?: boolean;
  title?: string;
}

const proposalNumber = wholeNumber('Give its number, as orchestrator proposals lists it.', /^[#F]?\d+$/i);

export function register(program: Command): void {
  withExamples(program.command('proposals'), 'proposals')
    .description('list the follow-up work that agents have noted')
    .option('--json', 'print JSON')
    .action(list);
  withExamples(program.command('accept'), 'accept 2', 'accept 2 --title "Cache the parsed config"')
    .description('add a proposal to the roadmap through an ordinary change, or open an issue for it')
    .argument('<n>', 'its number', proposalNumber)
    .option('--title <TEXT>', 'word it yourself')
    .option('--json', 'print JSON')
    .action((n: number, { title, json }: Flags) => answer({ verb: 'accept', n, title }, json));
  withExamples(program.command('dismiss'), 'dismiss 2')
    .description('drop a proposal; it is not made again')
    .argument('<n>', 'its number', proposalNumber)
    .option('--json', 'print JSON')
    .action((n: number, { json }: Flags) => answer({ verb: 'dismiss', n }, json));
}

async function list({ json }: Flags): Promise<void> {
  const proposals = openProposals((await look(await openWorkspace('.'))).plan.ledger);
  if (json)
    return printJson({
      proposals: proposals.map(({ n, title, detail, task, at }) => ({
        n,
        title,
        detail,
        task,
        at: new Date(at).toISOString(),
      })),
    });
  if (proposals.length === 0) return print('No follow-up waits for you.');
  for (const { n, title, detail, task } of proposals) {
    print(`${paint('bold', String(n).padStart(3))}  ${wrap(`${oneLine(title)} (from ${oneLine(task)})`, 5)}`);
    if (detail) print(paint('dim', printable(detail).replace(/^/gm, '     ')));
  }
  print(`\nNone runs until you say so: ${paint('cyan', 'orchestrator accept <n>')}, or dismiss <n>.`);
}

async function answer(given: ProposalCommand, json: boolean | undefined): Promise<void> {
  const reply = await giveProposalAnswer('.', given);
  return json ? printJson(reply) : print(printable(reply.message));
}
