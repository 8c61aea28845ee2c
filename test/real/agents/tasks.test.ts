import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { COMMAND, project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import type { TaskScenario } from './drive-task.ts';
import { confined, withAgents, withSandboxedAgents } from './pinned.ts';
import { READ, SHELL, WRITE } from './turns.ts';

describe.each(['claude', 'codex', 'opencode', 'omp', 'gemini', 'qwen', 'copilot'] as const)('%s', (kind) => {
  async function takeTask(sandbox: boolean, asUser = true) {
    const p = project({ files: { 'notes.txt': 'a line to be read\n' } });
    const second = { kind: 'command', command: 'echo VERDICT: SIGN-OFF', lineage: 'other' };
    p.configure({ ...(!sandbox && { sandbox }), harnesses: { second } });
    writeFiles(p.root, { 'private.txt': 'for the owner alone\n' });
    // Qwen Code reads only by absolute path, and a planner's clone is not yet made.
    const look = kind === 'qwen' ? { tool: 'grep_search', input: { pattern: 'line to be' } } : READ[kind]('notes.txt');
    const scenario: TaskScenario = {
      kind,
      command: COMMAND,
      root: p.root,
      asUser,
      turns: [
        WRITE[kind](join(p.worktree('T1'), 'out.txt')),
        SHELL[kind]('git add out.txt && git commit -qm "My own commit" && git log -1 --format=%s > subject.txt'),
        ...(sandbox ? [SHELL[kind](`cat ${p.root}/private.txt; touch ${p.home}/outside`)] : []),
        { text: 'RESULT: done' },
      ],
      planning: sandbox ? [look, { text: 'A plan.' }] : undefined,
    };
    const ran = await confined('drive-task.ts', scenario);
    expect(ran.exitCode, `${ran.output}\n${ran.implementer?.match(/"output":"(\\.|[^"])*/g)}`).toBe(0);
    expect([p.onBase('out.txt'), p.onBase('subject.txt')]).toEqual(['hi', 'My own commit']);
    return { p, ran };
  }

  // The programs that speak ACP are slow to start, and the next test shows this too.
  if (!['gemini', 'qwen', 'copilot'].includes(kind)) {
    withAgents("edits and commits in its task's repository", async () => {
      await takeTask(false);
    });
  }

  withSandboxedAgents(
    "plans, edits and commits in the default sandbox, and reaches nothing of the owner's",
    async () => {
      const { p, ran } = await takeTask(true);
      expect(ran.planner).toContain('a line to be read');
      expect(ran.implementer).toContain('Read-only file system');
      expect(ran.implementer).not.toContain('for the owner alone');
      expect(existsSync(join(p.home, 'outside'))).toBe(false);
    },
  );

  if (kind === 'codex') {
    withSandboxedAgents('works in the sandbox as root, who cannot have its own inside that', async () => {
      const { ran } = await takeTask(true, false);
      expect(ran.planner).toContain('a line to be read');
    });
  }
});
