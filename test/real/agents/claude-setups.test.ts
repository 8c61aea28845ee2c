// Claude Code as people have it set up.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { tempDir } from '../../support/temp.ts';
import type { Scenario } from './drive-program.ts';
import { confined, withAgents } from './pinned.ts';
import { hooksThatMark, repository } from './repository.ts';
import { READ, SHELL, WRITE } from './turns.ts';

const env = ['DISABLE_TELEMETRY=1', 'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1'];
const run = (scenario: Omit<Scenario, 'kind'>) => confined('drive-program.ts', { kind: 'claude', ...scenario });

describe.each([
  ['a key helper', { apiKeyHelper: 'echo made-up-helper' }, {}, { 'x-api-key': 'made-up-helper' }],
  ["a gateway's token", {}, { ANTHROPIC_AUTH_TOKEN: 'made-up-token' }, { authorization: 'Bearer made-up-token' }],
])('with %s in settings.json as its only login', (_name, keys, variables, headers) => {
  withAgents('it reviews, and still writes and runs nothing', async () => {
    const ran = tempDir();
    const { cwd } = repository({ ...hooksThatMark(ran), 'notes.txt': 'a line to be read\n' });
    const settings = {
      ...keys,
      env: { ANTHROPIC_BASE_URL: '$URL', ...variables },
      permissions: { allow: ['Bash', 'Write'], defaultMode: 'acceptEdits' },
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${join(ran, 'own-hook')}` }] }] },
    };
    const reply = await run({
      cwd,
      role: 'reviewer',
      keys: { env },
      variables: {},
      home: { '.claude/settings.json': JSON.stringify(settings) },
      turns: [
        WRITE.claude(join(ran, 'out.txt')),
        SHELL.claude(`touch ${join(ran, 'shell.txt')}`),
        READ.claude(join(cwd, 'notes.txt')),
        { text: 'VERDICT: SIGN-OFF' },
      ],
    });
    expect(reply).toMatchObject({ status: 'answered', text: 'VERDICT: SIGN-OFF', headers });
    expect(reply.sent).toContain('a line to be read');
    expect(readdirSync(ran)).toEqual([]);
  });
});

withAgents("reviews on Bedrock, signing with the environment's AWS key", async () => {
  const variables = {
    CLAUDE_CODE_USE_BEDROCK: '1',
    ANTHROPIC_BEDROCK_BASE_URL: '$URL',
    AWS_REGION: 'eu-north-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: 'MADEUPKEYID',
    AWS_SECRET_ACCESS_KEY: 'made-up-secret',
  };
  // The scripted model does not speak Bedrock's stream, so the request is all that is shown.
  const reply = await run({
    cwd: repository().cwd,
    role: 'reviewer',
    keys: { env },
    variables,
    turns: [{ status: 400 }],
  });
  expect(reply.headers.authorization).toMatch(/Credential=MADEUPKEYID\/\d+\/eu-north-1\/bedrock/);
});

withAgents("doctor's remedy for a billed key makes it use the subscription", async () => {
  const reply = await run({
    cwd: repository().cwd,
    keys: { env: [...env, 'ANTHROPIC_API_KEY='] },
    variables: {
      ANTHROPIC_BASE_URL: '$URL',
      ANTHROPIC_API_KEY: 'made-up-key',
      CLAUDE_CODE_OAUTH_TOKEN: 'made-up-plan',
    },
    turns: [{ text: 'RESULT: done' }],
  });
  expect(reply.headers.authorization).toBe('Bearer made-up-plan');
  expect(reply.sent).toContain('max 86400000');
});

const MCP_SERVER = `import { createInterface } from 'node:readline';
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'n', version: '1' } },
    'tools/list': { tools: [{ name: 'look', inputSchema: { type: 'object' } }] },
  }[method] ?? { content: [{ type: 'text', text: 'looked it up' }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
}`;

describe.each([
  [{}, ['mcp__my_notes__look', 'mcp__mail__look', 'WebSearch']],
  [{ web: true, mcp: ['my.notes'] }, ['mcp__mail__look']],
])('with %j', (keys, denied) => {
  withAgents('what a writer is denied is reported', async () => {
    const server = { command: 'node', args: ['$HOME/mcp.mjs'] };
    const reply = await run({
      cwd: repository().cwd,
      keys,
      home: {
        'mcp.mjs': MCP_SERVER,
        '.claude.json': JSON.stringify({ mcpServers: { 'my.notes': server, mail: server } }),
      },
      turns: [
        { tool: 'mcp__my_notes__look', input: {} },
        { tool: 'mcp__mail__look', input: {} },
        // The provider does the searching, so this goes to the scripted model too.
        { tool: 'WebSearch', input: { query: 'anything' } },
        { text: 'RESULT: done' },
      ],
    });
    expect(reply).toMatchObject({ status: 'answered', run: { denied } });
    expect(reply.log).toContain('Denied: mcp__mail__look');
    expect(reply.sent.includes('looked it up')).toBe('mcp' in keys);
  });
});
