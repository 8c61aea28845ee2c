import { expect, onTestFinished, test } from 'vitest';
import { project } from '../support/project.ts';
import { AG_UI_TOKEN, startAgUiServer } from './ag-ui-server.ts';
import { inTurns, startModelServer } from './model-server.ts';

test("a remote agent's work is reviewed by the built-in one and merged, and the next task waits for the budget", async () => {
  const remote = await startAgUiServer(({ threadId, runId, messages }, send) => {
    const delta = JSON.stringify({ path: 'remote.txt', content: 'from afar' });
    send({ type: 'RUN_STARTED', threadId, runId });
    if (messages.length === 1) send({ type: 'TOOL_CALL_CHUNK', toolCallId: 'c', toolCallName: 'write_file', delta });
    else send({ type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', role: 'assistant', delta: 'RESULT: done' });
    send({ type: 'RUN_FINISHED', threadId, runId });
  });
  const model = await startModelServer(
    inTurns([{ tool: 'read_file', input: { path: 'remote.txt' } }, { text: 'VERDICT: SIGN-OFF' }]),
  );
  onTestFinished(remote.close);
  onTestFinished(model.close);
  const repo = project({
    env: { REMOTE_AUTH: AG_UI_TOKEN },
    config: {
      harnesses: {
        remote: { kind: 'remote-ag-ui', endpoint_url: remote.url, auth_env_var: 'REMOTE_AUTH', lineage: 'google' },
        minimal: { kind: 'minimal', endpoint_url: `${model.url}/v1`, model: 'qwen3', price: { input: 1e4, output: 0 } },
      },
      roles: { implementer: 'remote' },
      budget: { per_day: { usd: 2 } },
    },
  });

  expect(await repo.toIdle()).toMatchObject({ code: 0 });
  expect(repo.onBase('remote.txt')).toBe('from afar');
  expect(model.requests[1]!.body.messages.at(-1)!.content).toBe('from afar');

  repo.push({ 'ROADMAP.md': '- [x] T1: First\n- [ ] T2: Second\n' });
  const { plan, standup_md } = await repo.json('tick');
  expect(plan).toMatchObject({ dispatch: [], waits: [{ task: 'T2', reason: 'budget' }] });
  expect(standup_md).toContain('2.00 and 1 run of unknown cost');
});
