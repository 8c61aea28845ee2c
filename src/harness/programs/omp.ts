import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ProgramHarness } from '../../config/agents/harnesses.ts';
import { countTokens, countUsd, type Ending, type HarnessDescriptor, type Session } from '../session.ts';
import { answerOf, providerError } from '../trouble.ts';
import { type EventReader, flag, runJsonProgram } from './program.ts';
import { READ_BY_BUN, setAside } from './set-aside.ts';

interface Message {
  role: string;
  content: Array<{ type: string; text?: string; name?: string; arguments?: unknown }>;
  model?: string;
  stopReason?: string;
  errorStatus?: number;
  errorMessage?: string;
  usage?: { input: number; output: number; cacheRead: number; cacheWrite: number; cost?: { total?: number } };
}

type Event = { type: 'message_end'; message: Message } | { type: 'agent_end' };

const HEADLESS = ['-p', '--mode', 'json', '--no-title'];
const READING = ['--tools', 'read,grep,glob', '--no-extensions', '--no-skills', '--no-rules', '--no-lsp'];

/** The flags alone leave a repository's tools and MCP servers running. */
const NOTHING_FROM_THE_PROJECT = {
  mcp: { enableProjectConfig: false },
  disabledProviders: 'native claude codex gemini opencode cursor agents agents-md claude-md mcp-json'.split(' '),
};

/** Oh My Pi. */
export const omp: HarnessDescriptor<ProgramHarness> = {
  run: runOmp,
  state: ['~/.omp/', '$PI_CODING_AGENT_DIR/'],
  detection: { listModels: '/model in omp' },
};

async function runOmp(session: Session<ProgramHarness>): Promise<Ending> {
  const { model, args = [] } = session.harness;
  const access = session.readOnly ? await reading(session.cwd) : ['--approval-mode', 'yolo'];
  return runJsonProgram(session, [...HEADLESS, ...flag('--model', model), ...access, ...args], ompReader(session));
}

/** The file goes in the clone, which is the one place that any sandbox lets the program read. */
async function reading(clone: string): Promise<string[]> {
  await setAside(clone, READ_BY_BUN);
  const config = join(await mkdtemp(join(clone, '.omp-reader-')), 'config.yml');
  await writeFile(config, JSON.stringify(NOTHING_FROM_THE_PROJECT));
  return [...READING, '--config', config];
}

function ompReader({ meter, noteText, noteTool }: Session): EventReader<Event> {
  let last: Message | undefined;
  let ended = false;
  return {
    read(event) {
      if (event.type === 'agent_end') ended = true;
      if (event.type !== 'message_end' || event.message.role !== 'assistant') return;
      last = event.message;
      const { model, usage, content } = last;
      meter.model = model;
      if (usage) countTokens(meter, usage.input + usage.cacheRead + usage.cacheWrite, usage.output);
      countUsd(meter, usage?.cost?.total);
      for (const block of content) {
        if (block.type === 'text') noteText(block.text ?? '');
        if (block.type === 'toolCall') noteTool(block.name ?? '', block.arguments);
      }
    },
    ending: () => (last && (ended || last.stopReason === 'error') ? endingOf(last) : undefined),
  };
}

function endingOf({ stopReason, errorStatus, errorMessage, content }: Message): Ending {
  if (stopReason === 'stop') return answerOf(content.flatMap((block) => block.text ?? []).join('\n'));
  const detail = errorMessage ?? `it stopped early (${stopReason})`;
  if (stopReason === 'length') return { status: 'failed', reason: detail };
  if (errorStatus === undefined && /refus/i.test(detail)) return { status: 'refused', reason: detail };
  const wait = /retry-after-ms=(\d+)/.exec(detail)?.[1];
  return providerError(detail, errorStatus, wait === undefined ? undefined : Date.now() + Number(wait));
}
