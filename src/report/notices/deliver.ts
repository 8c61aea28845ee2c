import { basename } from 'node:path';
import type { Command } from '../../model/command.ts';
import { codeOf } from '../../model/errors.ts';
import type { Notifier, WebhookFormat } from '../../config/operations.ts';
import { oneLine } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';
import { proxiedFetch } from '../../os/proxy.ts';
import { code, plain } from '../markdown.ts';
import type { LinkedItem } from './links.ts';

export type Notice =
  | { event: 'action_item' | 'stall'; items: LinkedItem[] }
  | { event: 'finished'; text: string }
  | { event: 'standup'; date: string; text: string };

/** What a command reads and a `json` webhook is sent. Its keys are a public contract. */
interface Message {
  event: Notice['event'];
  repository: string;
  title: string;
  text: string;
  items: LinkedItem[];
}

const TIMEOUT = 10 * SECOND;
const ITEMS_SPELLED_OUT = 10;
const DISCORD_NO_PREVIEWS = 4;

/** Sends one notice. What it throws never holds the address, which may be a secret. */
export async function deliver(root: string, notifier: Notifier, notice: Notice): Promise<void> {
  if (notifier.command !== undefined) return runCommand(root, notifier.command, compose(root, notice, false));
  const address = notifier.url ?? process.env[notifier.url_env ?? '']?.trim();
  if (!address) throw new Error('the variable that its url_env names is not set. Set it, or add it to the env_file');
  if (!/^https?:/.test(address) || !URL.canParse(address)) throw new Error('its address is not an http or https URL');
  const url = new URL(address);
  const format = notifier.format ?? formatOf(url);
  const { body, headers } = request(format, compose(root, notice, format === 'discord'));
  // fetch refuses an address with a password in it.
  if (url.username || url.password) {
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    headers.set('Authorization', `Basic ${Buffer.from(login).toString('base64')}`);
    url.username = url.password = '';
  }
  // A plain http address is one on the owner's own network.
  const send = url.protocol === 'https:' ? await proxiedFetch() : fetch;
  const signal = AbortSignal.timeout(TIMEOUT);
  const response = await send(url, { method: 'POST', headers, body, signal, redirect: 'manual' }).catch(
    (error: Error) => {
      throw new Error(`${url.host} did not answer (${codeOf(error.cause) ?? error.name})`);
    },
  );
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url.host} answered ${response.status}`);
}

function compose(root: string, notice: Notice, markdown: boolean): Message {
  const { event } = notice;
  const repository = oneLine(basename(root), 80);
  if (event === 'finished')
    return { event, repository, title: `${repository} is finished`, text: notice.text, items: [] };
  if (event === 'standup')
    return { event, repository, title: `${repository}: standup ${notice.date}`, text: notice.text, items: [] };
  const { items } = notice;
  const lines = items.slice(0, ITEMS_SPELLED_OUT).map(({ task, message, command, url }) => {
    const said = task === undefined ? message : `${task}: ${message}`;
    const line = markdown ? `${plain(said)} → ${code(command)}` : `${oneLine(said)} → ${oneLine(command)}`;
    return url === undefined || command.includes(url) ? line : `${line}\n${oneLine(url, 1000)}`;
  });
  if (items.length > lines.length) lines.push(`and ${items.length - lines.length} more: orchestrator status --all`);
  const title = `${repository} ${event === 'stall' ? 'has stalled' : 'needs you'}`;
  return { event, repository, title, text: lines.join('\n'), items };
}

function formatOf({ hostname }: URL): WebhookFormat {
  if (hostname === 'hooks.slack.com') return 'slack';
  if (/(^|\.)discord(app)?\.com$/.test(hostname)) return 'discord';
  return hostname.startsWith('ntfy.') ? 'ntfy' : 'json';
}

/** Each within its service's size limit, and such that no text can mention anyone. */
function request(format: WebhookFormat, message: Message): { body: string; headers: Headers } {
  const whole = `${message.title}\n${message.text}`;
  const json = (value: object): { body: string; headers: Headers } => ({
    body: JSON.stringify(value),
    headers: new Headers({ 'Content-Type': 'application/json' }),
  });
  switch (format) {
    case 'slack': {
      // Mattermost and Rocket.Chat take this format too, and there a bare @name is a mention.
      const quiet = cut(whole, 12_000).replace(/(?<![a-z\d])@(?=\w)/gi, '@\u200B');
      const text = quiet.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
      return json({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false });
    }
    case 'discord':
      return json({ content: cut(whole, 2000), allowed_mentions: { parse: [] }, flags: DISCORD_NO_PREVIEWS });
    case 'ntfy': {
      const ascii = /^[ -~]*$/.test(message.title);
      const title = ascii ? message.title : `=?UTF-8?B?${Buffer.from(message.title).toString('base64')}?=`;
      return { body: cut(message.text, 4000), headers: new Headers({ Title: title }) };
    }
    case 'json':
      return json(message);
  }
}

function cut(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  return `${text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes - 3)).read)}…`;
}

async function runCommand(root: string, command: Command, message: Message): Promise<void> {
  const { runProgram } = await import('../../os/process/run-program.ts');
  const { exitCode, aborted } = await runProgram(command, {
    cwd: root,
    env: {
      ...process.env,
      ORCHESTRATOR_EVENT: message.event,
      ORCHESTRATOR_TITLE: message.title,
      ORCHESTRATOR_TEXT: cut(message.text, 8000),
    },
    input: `${JSON.stringify(message)}\n`,
    signal: AbortSignal.timeout(TIMEOUT),
    // A mailer may hand the message to a process that it leaves behind.
    keepChildren: true,
  });
  if (aborted) throw new Error(`its command did not end within ${TIMEOUT / SECOND} seconds`);
  if (exitCode !== 0) throw new Error(`its command exited with code ${exitCode}`);
}
