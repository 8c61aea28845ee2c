import { expect, test } from 'vitest';
import { DEFAULT_PROTECTED, protectedBy } from '../../src/model/path-kinds.ts';

test('only the instructions that an agent would load are protected', () => {
  const loaded = ['AGENTS.md', 'claude.md', 'web/GEMINI.md', '.claude/skills/a/SKILL.md', '.github/skills/a/SKILL.md'];
  const others = ['skills/a/SKILL.md', 'docs/integrations/gemini.md', 'docs/Agents.md'];
  expect([...loaded, ...others].filter(protectedBy(DEFAULT_PROTECTED))).toEqual(loaded);
  expect(others.filter(protectedBy([...DEFAULT_PROTECTED, 'docs/']))).toEqual(others.slice(1));
});
