version: 1
roadmap: [ROADMAP.md]
checks:
  - node --test
hardware:
  command: node bench/speed.mjs
  paths: [src/split.mjs]
  lock: demo-rig
harnesses:
  drafter:
    kind: command
    command:
      - node
      - ../stand-in/agent.mjs
    lineage: scripted-a
  second:
    kind: command
    command:
      - node
      - ../stand-in/agent.mjs
    lineage: scripted-b
roles:
  implementer: drafter
  reviewer: second
  tester: drafter
