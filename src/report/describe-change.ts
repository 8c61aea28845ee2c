import type { Config } from '../config/config.ts';
import { issuesClosed, landingMessage } from '../engine/change/message.ts';
import { evidenceInWords } from '../engine/gates/table.ts';
import type { Description } from '../engine/ports.ts';
import { signOffLine } from '../git/signing.ts';
import { describeAgent, writes } from '../model/agent.ts';
import type { Change } from '../model/ledger.ts';
import { wrapped } from '../model/message/parts.ts';
import type { Task } from '../model/task.ts';
import { oneLine } from '../model/text/text.ts';
import { pullRequestBody } from './pull-request/body.ts';
import { readTemplate } from './pull-request/template.ts';

export interface Setting {
  root: string;
  config: Pick<Config, 'ci' | 'commit'>;
  hosted: boolean;
}

/** The words of a change's pull request and of its squash commit. */
export async function describeChange(change: Change, task: Task, sha: string, setting: Setting): Promise<Description> {
  const { root, config, hosted } = setting;
  const runs = change.jobs.flatMap(({ result }) => result?.runs ?? []);
  const authors = [...new Set(runs.filter(({ role }) => writes(role)).map(describeAgent))].join(', ');
  const message = landingMessage(change, task, config.commit);
  const closes = issuesClosed(change, task);
  const signOff = config.commit.sign_off ? [await signOffLine(root)] : [];
  const template = hosted ? await readTemplate(root, change.base) : undefined;
  const evidence = [
    authors && `Drafted by ${authors}.`,
    `Evidence: ${evidenceInWords(change, sha, hosted && config.ci !== 'none').join('; ')}.`,
  ].flatMap((line) => oneLine(line, 1000) || []);
  // Linters limit a line, and take a line that opens with "Word:" for the start of the footer.
  const provenance = config.commit.style === 'conventional' ? wrapped(evidence.join('\n\n')) : evidence.join('\n');
  return {
    title: message.subject,
    titled: lastTitle(change, config),
    pullRequest: await pullRequestBody({ change, task, sha, message, closes, authors, template }),
    commit: [message.body, provenance, ...message.breaking].filter(Boolean).join('\n\n'),
    closes,
    trailers: [...message.trailers.filter((line) => !signOff.includes(line)), ...signOff],
  };
}

/** An adopted pull request's title is its author's, and lands unless the plain style puts a task's in its place. */
function lastTitle(change: Change, { commit }: Setting['config']): string | undefined {
  if (change.adopted) return change.brief === undefined && commit.style === 'plain' ? undefined : '';
  return change.titled;
}
