import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { tempDir } from '../../support/temp.ts';
import { confined, withAgents } from './pinned.ts';

withAgents("a LangGraph graph on LangGraph's own server does a task with this side's tools", async () => {
  const cwd = tempDir();
  const turns = [
    { tool: 'write_file', input: { path: 'sum.js', content: 'console.log(1200 + 34);\n' } },
    { tool: 'shell', input: { command: 'node sum.js' } },
    { text: 'RESULT: done' },
  ];
  const reply = await confined('drive-langgraph.ts', { cwd, turns });

  expect(reply, reply.reason).toMatchObject({
    status: 'answered',
    text: 'RESULT: done',
    tools: expect.arrayContaining(['edit_file']),
  });
  expect(readFileSync(join(cwd, 'sum.js'), 'utf8')).toContain('1200 + 34');
  expect(reply.sent).toContain(String.raw`1234\n\n[exit code 0]`);
});
