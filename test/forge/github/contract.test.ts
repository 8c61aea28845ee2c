import { forgeContract } from '../contract.ts';
import { hostedContract } from '../hosted-contract.ts';
import { fakeGithub } from '../support/fake-github.ts';
import { hostedRig } from '../support/hosted-rig.ts';

const setUp = async () => hostedRig(await fakeGithub());

forgeContract(setUp);
hostedContract(setUp);
