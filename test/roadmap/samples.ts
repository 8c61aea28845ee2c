import type { RoadmapFormat, FileSource } from '../../src/config/sources.ts';

export interface Sample {
  source: FileSource;
  files: Record<string, string>;
  /** Two open tasks. The second waits for the first. */
  ids: [string, string];
}

/** A small roadmap in each format. */
export const SAMPLES: Record<RoadmapFormat, Sample> = {
  checklist: {
    source: { path: 'ROADMAP.md' },
    files: {
      'ROADMAP.md':
        '# Café\n\nKeep it small.\n\n- [ ] T1: Parse “input”\n  - Done when: it parses\n- [ ] T2: Print (after: T1)\n  - Done when: it prints\n',
    },
    ids: ['T1', 'T2'],
  },
  report: {
    source: { path: 'plan/docs/NEXT_STAGE_REPORT.md' },
    files: {
      'plan/docs/NEXT_STAGE_REPORT.md':
        '# Report\n\n## 2. Deployable set\n\n1. **pkg1** parser\n2. **pkg2** printer\n\n## 3. Prompts\n\n### 3.1 pkg2 (depends on pkg1)\n\n```\nPrint it.\n  # as is\n```\n',
      'plan/packages/pkg1-parse.md':
        '# pkg1 — Parse\n\n**Status:** open — first\n**Depends on:** none. Cross-links: pkg2\n\n## Acceptance criteria\n\n- [ ] it parses\n',
      'plan/packages/pkg2-print.md':
        '# pkg2 — Print\n\n**Status:** research signed off —\n  ready to implement\n**Depends on:** **pkg1** (tokens)\n',
    },
    ids: ['pkg1', 'pkg2'],
  },
  briefs: {
    source: { path: 'briefs' },
    files: {
      'briefs/README.md': 'Keep it small.\n',
      'briefs/brief-1.md':
        '---\nbrief: 1\nstatus: "ready" # soon\n---\n\n# Brief 1 — Parse\n\n## Acceptance\n\n- it parses\n',
      'briefs/brief-2.md': '---\nbrief_number: 2\ndepends_on: ["01"]\n---\n\n# Print\n',
    },
    ids: ['1', '2'],
  },
  'backlog-md': {
    source: { path: 'backlog/tasks' },
    files: {
      'backlog/config.yml': 'statuses: ["Offen", "Fertig"]\n',
      'backlog/completed/app-7 - Start.md': '---\nid: APP-7\nstatus: Fertig\n---\n',
      'backlog/tasks/app-1 - Parse.md':
        '---\nid: APP-1\ntitle: Fix: parse\nstatus: Offen\nassignee: @me\ndependencies:\n  - task-07\n---\n\n## Acceptance Criteria\n- [ ] #1 it parses\n',
      'backlog/tasks/app-2 - Print.md': '---\nid: APP-2\ntitle: Print\nstatus: Offen\ndependencies: [task-1]\n---\n',
    },
    ids: ['APP-1', 'APP-2'],
  },
  'spec-kit': {
    source: { path: 'specs/001-calc/tasks.md' },
    files: {
      'specs/001-calc/tasks.md':
        '# Tasks\n\n## Phase 1: Core\n\n- [ ] T001 [P] Parse in src/parse.js\n- [ ] T002 [US1] Print\n',
    },
    ids: ['T001', 'T002'],
  },
  kiro: {
    source: { path: '.kiro/specs/calc/tasks.md' },
    files: {
      '.kiro/specs/calc/tasks.md':
        '# Plan\n\n- [ ] 1. Core\n  - [-] 1.1 Parse\n    - _Requirements: 1.2_\n  - [ ] 1.2 Print\n',
    },
    ids: ['1.1', '1.2'],
  },
  openspec: {
    source: { path: 'openspec/changes' },
    files: {
      'openspec/changes/calc/tasks.md': '## 1. Core\n- [ ] 1.1 Parse\n- [ ] 1.10 Print\n',
      'openspec/changes/archive/old/tasks.md': '- [ ] 1.1 Left\n',
    },
    ids: ['calc:1.1', 'calc:1.10'],
  },
  taskmaster: {
    source: { path: '.taskmaster/tasks/tasks.json' },
    files: {
      '.taskmaster/tasks/tasks.json': `${JSON.stringify(
        {
          master: {
            tasks: [
              {
                id: 1,
                title: 'Parse',
                status: 'pending',
                testStrategy: 'it parses',
                subtasks: [{ id: 1, title: 'Lex', status: 'pending' }],
              },
              { id: '2', title: 'Print', dependencies: ['1.1'] },
            ],
          },
        },
        null,
        2,
      )}\n`,
    },
    ids: ['1', '2'],
  },
  'feature-list': {
    source: { path: 'feature_list.json' },
    files: {
      'feature_list.json': `${JSON.stringify(
        [
          { category: 'functional', description: 'Read input', steps: ['it parses'], passes: false },
          { category: 'style', description: 'Print', steps: [], passes: false },
        ],
        null,
        2,
      )}\n`,
    },
    ids: ['read-input', 'print'],
  },
  cursor: {
    source: { path: '.cursor/plans/tides_1a2b.plan.md' },
    files: {
      '.cursor/plans/tides_1a2b.plan.md':
        '---\nname: Tides\noverview: Goal: a chart\ntodos:\n  - id: parse\n    content: "Read: see that it parses"\n    status: pending\n  - id: print\n    content: Print\n    status: in_progress # today\nisProject: false\n---\n\n# Tides\n\n- [ ] A box that is no task\n',
    },
    ids: ['parse', 'print'],
  },
  ralph: {
    source: { path: 'prd.json' },
    files: {
      'prd.json': `${JSON.stringify(
        {
          userStories: [
            { id: 'US-001', title: 'Parse', acceptanceCriteria: ['it parses'], priority: 1, passes: false },
            { id: 'US-002', title: 'Print', priority: 2, passes: false },
          ],
        },
        null,
        2,
      )}\n`,
    },
    ids: ['US-001', 'US-002'],
  },
};
