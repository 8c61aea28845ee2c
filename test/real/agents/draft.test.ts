import { expect } from 'vitest';
import { COMMAND, project } from '../../support/project.ts';
import { confined, withAgents } from './pinned.ts';
import { READ } from './turns.ts';

const part = (id: string, title: string) =>
  `- [ ] ${id}: ${title}\n  - Files: ${id}.txt\n  - Done when: it is there\n  - Proof: \`test -f ${id}.txt\`\n`;

withAgents('Claude Code drafts the first roadmap from a goal, and its checklist then merges', async () => {
  const p = project({ files: { 'notes.txt': 'a line to be read\n' }, config: { roadmap: ['docs/plan.md'] } });
  const text = `Here you are.\n\n\`\`\`markdown\n# Greetings\n\n${part('T1', 'Hello')}${part('T2', 'Bye (after: T1)')}\`\`\``;
  const ran = await confined('drive-draft.ts', {
    command: COMMAND,
    root: p.root,
    turns: [READ.claude('notes.txt'), { text }],
  });
  expect(ran).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Wrote 2 tasks to docs/plan.md'),
    stderr: expect.stringContaining('Read notes.txt'),
    asked: expect.stringMatching(/Greet people.*a line to be read/),
  });

  p.configure({});
  p.git('add', 'docs');
  p.git('commit', '--message', 'Plan');
  p.git('push', 'origin', 'main');
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect(p.merged()).toEqual(['Plan', 'T1: Hello', 'T2: Bye']);
});
