import { forgeContract } from '../contract.ts';
import { hostedContract } from '../hosted-contract.ts';
import { fakeGithub } from '../support/fake-github.ts';
import { hostedRig } from '../support/hosted-rig.ts';

async function setUp() {
  const github = await fakeGithub();
  github.state.jobsStart = true;
  return hostedRig(github);
}

forgeContract(setUp);
hostedContract(setUp);
