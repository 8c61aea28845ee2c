import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMAND, project } from '../../support/project.ts';
import { confined, withAgents } from './pinned.ts';

const CASE = join(import.meta.dirname, '../../../../shared/roadmaps/checklist/gsd-roadmap');
const ROADMAP = 'M003-ROADMAP.md';

// The roadmap is somebody else's, so it is not in this repository.
(existsSync(CASE) ? withAgents : test.skip)(
  'Claude Code takes ../shared/roadmaps/checklist/gsd-roadmap to all-merged, in dependency order',
  async () => {
    const original = readFileSync(join(CASE, ROADMAP), 'utf8');
    const repo = project({ files: { [ROADMAP]: original, 'slices/S03': '' } });
    const { exitCode, output } = await confined('drive-roadmap.ts', {
      command: COMMAND,
      root: repo.root,
      roadmap: ROADMAP,
    });
    expect(exitCode, output).toBe(0);

    const order = repo.merged().map((subject) => /S0\d/.exec(subject)?.[0]);
    expect(order).toHaveLength(4);
    expect(order.filter((id) => id !== 'S04')).toEqual(['S05', 'S06', 'S07']);
    expect(repo.onBase('slices/S06')).toContain('S05');
    expect(repo.onBase('slices/S07').split('\n')).toEqual(['S03', 'S04', 'S05', 'S06', 'S07']);
    expect(repo.onBase(ROADMAP)).toBe(original.replace(/^- \[ \] (?=\*\*S0[4-7])/gm, '- [x] ').trim());

    for (const { runs } of repo.ledger().finished) {
      expect(runs).toMatchObject([
        { role: 'implementer', alias: 'sonnet', model: expect.stringContaining('claude-sonnet'), tokens: 220 },
        { role: 'reviewer', alias: 'opus', model: expect.stringContaining('claude-opus'), tokens: 110 },
      ]);
    }
    expect((await repo.run('standup')).stdout).toMatch(/claude-sonnet.*\$0\.\d\d/s);
  },
);
