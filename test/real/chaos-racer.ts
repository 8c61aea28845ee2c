// One of the processes that race for a lock. It does as its parent says, and answers whether it holds the lock.
import { tryLock } from '../../src/os/locks/lock.ts';

async function obey(order: unknown) {
  const release = order === 'take' && (await tryLock(process.argv[2], { purpose: 'racing' }));
  process.send!(Boolean(release));
}

process.on('message', (order) => void obey(order));
