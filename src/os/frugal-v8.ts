// For the processes that mostly wait: a supervisor, and `run`.
import { setFlagsFromString } from 'node:v8';

// Node's own modules come with bytecode that V8 refuses once a flag has changed, so those that every job needs go first.
const NEEDED =
  'assert child_process constants crypto fs/promises module os perf_hooks stream/consumers timers/promises tty vm';
for (const name of NEEDED.split(' ')) process.getBuiltinModule(name);

// The optimising compiler costs them more time than it saves. With a growing young generation it adds a fifth to their memory.
setFlagsFromString('--no-opt');
setFlagsFromString('--semi-space-growth-factor=1');
// So little runs hot that other threads, and machine code for a pattern, do not pay either.
setFlagsFromString('--no-parallel-scavenge --regexp-tier-up-ticks=100');
// No flag may change how code that exists already is run: with `--no-regexp-tier-up`, Node's own patterns crash it on Windows.
