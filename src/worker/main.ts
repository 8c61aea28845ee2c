import { supervise } from './supervise.ts';
import { wakeWhenOver } from './wake-when-over.ts';

const [root = '', id = '', mode] = process.argv.slice(2);
await (mode === '--wake' ? wakeWhenOver(root, id) : supervise(root, id));
// The result is written and the job's processes are gone. A library's idle timer must not keep this one alive.
process.exit(0);
