import type { CommandHarness } from '../../config/agents/harnesses.ts';
import { printable, tail } from '../../model/text/text.ts';
import type { Ending, HarnessDescriptor, Session } from '../session.ts';
import { crash, limitNotice, unavailable } from '../trouble.ts';
import { describeExit, lastLines, launch, notStarted } from './program.ts';

const EX_TEMPFAIL = 75;
const KEPT = 200_000;

/** Any executable: the prompt goes to its standard input, and its standard output is the answer. */
export const commandHarness: HarnessDescriptor<CommandHarness> = {
  run: runCommand,
};

async function runCommand(session: Session<CommandHarness>): Promise<Ending> {
  const { command, model } = session.harness;
  let output = '';
  const exit = await launch(session, command, {
    env: { ORCHESTRATOR_MODEL: model },
    onLine(line) {
      session.say(line);
      output += `${printable(line)}\n`;
      if (output.length > 2 * KEPT) output = tail(output, KEPT);
    },
  });

  if (exit.code === 0 && output.trim()) return { status: 'answered', text: output };
  const notice = limitNotice(output.trim() || exit.stderr);
  if (notice) return notice;
  if (exit.code === 0) return { status: 'answered', text: output };
  if (exit.code === EX_TEMPFAIL) {
    const detail = lastLines(exit.stderr) || lastLines(output) || `it exited with code ${EX_TEMPFAIL}`;
    return unavailable('unknown', detail);
  }
  return notStarted(exit) ?? { ...crash(describeExit(exit)), before: output };
}
