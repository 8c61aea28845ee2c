import { beforeAll } from 'vitest';
import { forgeContract } from '../forge/contract.ts';
import { hostedContract } from '../forge/hosted-contract.ts';
import { hostedRig } from '../forge/support/hosted-rig.ts';
import { needing } from '../support/component.ts';
import { until } from '../support/wait.ts';
import { giteaInstalled, type GiteaServer, startGitea } from './gitea-server.ts';
import { giteaRepository } from './gitea-site.ts';

const test = needing('Gitea', giteaInstalled);
let server: GiteaServer;

beforeAll(async () => {
  if (!giteaInstalled) return undefined;
  server = await startGitea();
  return server.stop;
});

async function setUp() {
  const hosted = await giteaRepository(server);
  const rig = await hostedRig(hosted);
  await until(async () => !(await hosted.as('owner', 'GET', '')).empty, 'Gitea to notice the first push');
  return rig;
}

forgeContract(setUp, test);
hostedContract(setUp, test);
