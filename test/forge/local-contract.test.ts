import { join } from 'node:path';
import { localForge } from '../../src/forge/local.ts';
import { git } from '../../src/git/git.ts';
import { tempDir } from '../support/temp.ts';
import { forgeContract } from './contract.ts';
import { emptyCheckout, gitRepository } from './support/clone.ts';

forgeContract(async () => {
  const dir = tempDir();
  await git(dir, ['init', '--quiet', '--bare', 'origin.git']);
  const checkout = await emptyCheckout(join(dir, 'origin.git'));
  return { forge: localForge(checkout), repository: await gitRepository(checkout) };
});
