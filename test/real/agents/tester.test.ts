import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { COMMAND, project } from '../../support/project.ts';
import type { TaskScenario } from './drive-task.ts';
import { confined, withSandboxedAgents } from './pinned.ts';
import { SHELL } from './turns.ts';

for (const kind of ['claude', 'codex'] as const) {
  withSandboxedAgents(`${kind} as the tester runs the product in the sandbox, and saves what it saw`, async () => {
    const p = project({ roadmap: 'Goal: it greets.\n\n- [x] T1: Greet\n', files: { 'greet.sh': 'echo hello\n' } });
    p.configure({ harnesses: { second: { kind: 'command', command: 'echo VERDICT: SIGN-OFF', lineage: 'other' } } });
    const use = 'sh greet.sh > "$ORCHESTRATOR_ARTIFACTS/seen.log"; touch scratch.txt';
    const turns = [SHELL[kind](use), { text: 'It greets.\nVERDICT: SIGN-OFF' }];
    const scenario: TaskScenario = { kind, command: COMMAND, root: p.root, asUser: true, tests: true, turns };
    const ran = await confined('drive-task.ts', scenario);
    expect(ran.output).toContain(`The goal was accepted at ${p.git('rev-parse', '--short=7', 'origin/main')}`);
    const [job] = readdirSync(p.state('jobs')).filter((id) => id.includes('accept'));
    expect(readFileSync(p.state('jobs', job, 'artifacts', 'seen.log'), 'utf8')).toBe('hello\n');
    expect(p.filesOnBase()).not.toContain('scratch.txt');
  });
}
