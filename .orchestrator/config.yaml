# This repository's own config. Try it with: npm run tick -- --dry-run
version: 1
forge: { kind: local }
roadmap: [ROADMAP.md]
setup: [npm ci]
checks: [npm test]
checks_lock: roadmap-orchestrator-tests
review: { independence: model }
harnesses:
  drafter: { kind: claude, model: sonnet }
  second: { kind: claude, model: opus }
roles:
  implementer: drafter
  reviewer: second
