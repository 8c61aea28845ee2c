import { keepLastingAnswers } from '../git/git.ts';
import { supervise } from './supervisor/supervise.ts';
import { wakeWhenOver } from './supervisor/wake-when-over.ts';

keepLastingAnswers();
const [root = '', id = '', mode] = process.argv.slice(2);
// The result is written and the job's processes are gone. A library's idle timer must not keep this one alive.
void (mode === '--wake' ? wakeWhenOver(root, id) : supervise(root, id)).then(() => process.exit(0));
