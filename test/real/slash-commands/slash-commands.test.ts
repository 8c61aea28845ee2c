import { expect } from 'vitest';
import { SKILL_HOSTS } from '../../../src/setup/skills.ts';
import { COMMAND } from '../../support/project.ts';
import { confined, withAgents } from '../agents/pinned.ts';

for (const kind of SKILL_HOSTS) {
  withAgents(`${kind} turns both slash commands into calls of the command, with their arguments`, async () => {
    expect(await confined('../slash-commands/type-command.ts', { kind, command: COMMAND })).toEqual([
      'orchestrator tick --dry-run',
      'orchestrator run --until-idle docs/plan.md',
    ]);
  });
}
