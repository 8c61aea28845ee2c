import { ForgeError } from '../../model/forge.ts';
import { fullName, weakToken } from './api-errors.ts';
import type { Api } from './api.ts';

export interface Settings {
  archived: boolean;
  canPush: boolean;
  canSquash: boolean;
  /** Where that is allowed. */
  squashSetting?: string;
}

/** Found on the first look, so that no agent is spent on a change that could never merge. */
export function assertUsable(api: Api, settings: Settings): void {
  const { archived, canPush, canSquash, squashSetting = "in the repository's settings" } = settings;
  const name = fullName(api.address);
  if (archived) throw ownerFault(`${name} is archived. Unarchive it in the repository's settings.`);
  if (!canPush) throw ownerFault(weakToken(api));
  if (!canSquash) throw ownerFault(`Squash merging is turned off for ${name}. Allow it ${squashSetting}.`);
}

export function missingBase(api: Api, base: string): ForgeError {
  return ownerFault(`${fullName(api.address)} has no branch ${base}. Push it, or set base in the config.`);
}

export function issueId({ address }: Api, repository: string, number: number): string {
  return `${repository.toLowerCase() === fullName(address).toLowerCase() ? '' : repository}#${number}`;
}

export function ownerFault(message: string): ForgeError {
  return new ForgeError(message, { needsOwner: true });
}
