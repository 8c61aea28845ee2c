import { forgeContract } from '../../forge/contract.ts';
import { hostedContract } from '../../forge/hosted-contract.ts';
import { fakeGitlab } from '../../forge/support/fake-gitlab.ts';
import { hostedRig } from '../../forge/support/hosted-rig.ts';

async function setUp() {
  const gitlab = await fakeGitlab();
  // With GitLab's other methods, a merge commit follows the squash.
  gitlab.state.settings.merge_method = 'ff';
  return hostedRig(gitlab);
}

forgeContract(setUp);
hostedContract(setUp);
