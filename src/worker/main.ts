import { supervise } from './supervise.ts';

const [root = '', id = ''] = process.argv.slice(2);
await supervise(root, id);
// The result is written and the job's processes are gone. A library's idle timer must not keep this one alive.
process.exit(0);
