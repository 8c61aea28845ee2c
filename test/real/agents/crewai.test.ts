import { cpSync, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { needing } from '../../support/component.ts';
import { COMMAND, project } from '../../support/project.ts';
import { confined, withAgents } from './pinned.ts';

const TOP = resolve(import.meta.dirname, '../../..');
const python = join(TOP, 'node_modules/.cache/crewai/bin/python');
const test = existsSync(python) ? withAgents : needing('CrewAI', false);

test("a task merges through the example's CrewAI flow, with this side's tools", async () => {
  const p = project();
  const drafter = { kind: 'crewai', endpoint_url: 'http://127.0.0.1:8001/', lineage: 'scripted' };
  // The scripted reviewer notes its calls there.
  const sandbox = { required: false, write: [join(p.home, 'calls.jsonl')] };
  p.configure({ harnesses: { drafter, second: p.harness('second') }, sandbox });
  const example = join(p.home, 'crew');
  cpSync(join(TOP, 'examples/crewai'), example, { recursive: true });
  const calls = [
    ['write_file', { path: 'sum.js', content: 'console.log(1200 + 34);\n' }],
    ['shell', { command: 'node sum.js' }],
  ].map(([name, input], index) => ({
    tool_calls: [{ index, id: name, type: 'function', function: { name, arguments: JSON.stringify(input) } }],
  }));
  const turns = [
    { deltas: [{ role: 'assistant', content: 'I will write it, and try it.' }, ...calls] },
    { text: 'RESULT: done' },
  ];
  const ran = await confined('drive-crewai.ts', { command: COMMAND, root: p.root, python, example, turns });

  expect(ran.exitCode, ran.output).toBe(0);
  expect([p.merged(), p.onBase('sum.js')]).toEqual([['T1: First'], 'console.log(1200 + 34);']);
  expect(ran.sent).toContain(String.raw`1234\n\n[exit code 0]`);
  expect(ran.troubles).toMatchObject(['login', 'limit', 'outage'].map((cause) => ({ unavailable: { cause } })));
});
