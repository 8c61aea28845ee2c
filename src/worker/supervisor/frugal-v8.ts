import { setFlagsFromString } from 'node:v8';

// Node's own modules come with bytecode that V8 refuses once a flag has changed, so those that every job needs go first.
for (const name of ['assert', 'child_process', 'crypto', 'fs/promises', 'tty']) process.getBuiltinModule(name);

// A supervisor mostly waits. The optimising compiler and a growing young generation would add a fifth to its memory.
setFlagsFromString('--no-opt');
setFlagsFromString('--semi-space-growth-factor=1');
