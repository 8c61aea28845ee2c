import { setFlagsFromString } from 'node:v8';

// Node's own modules come with bytecode that V8 refuses once a flag has changed, so those that every job needs go first.
const NEEDED =
  'assert child_process constants crypto fs/promises module os perf_hooks stream/consumers timers/promises tty vm';
for (const name of NEEDED.split(' ')) process.getBuiltinModule(name);

// A supervisor mostly waits. The optimising compiler and a growing young generation would add a fifth to its memory.
setFlagsFromString('--no-opt');
setFlagsFromString('--semi-space-growth-factor=1');
// In so short a run, other threads and machine code for a pattern cost more than they save.
setFlagsFromString('--no-parallel-scavenge --regexp-tier-up-ticks=100');
// No flag may change how code that exists already is run: with `--no-regexp-tier-up`, Node's own patterns crash it on Windows.
