import { forgeContract } from '../contract.ts';
import { hostedContract } from '../hosted-contract.ts';
import { fakeGithub } from '../support/fake-github.ts';
import { hostedRig } from '../support/hosted-rig.ts';

const prepareCheckout = async () => hostedRig(await fakeGithub());

forgeContract(prepareCheckout);
hostedContract(prepareCheckout);
