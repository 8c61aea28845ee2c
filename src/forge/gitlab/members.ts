import * as z from 'zod';
import { ifMissing } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { PROJECT } from './rest.ts';

/** The access levels of two roles. A Developer may push. */
export const DEVELOPER = 30;
export const MAINTAINER = 40;

/** The accounts that GitLab makes for tokens and services. They have roles, but are not people. */
export const BOT: RegExp = /^(?:(?:project|group)_\d+_bot|service_account_)/;

const memberSchema = z.object({ access_level: z.number(), state: z.string(), membership_state: z.string().optional() });

export async function userId(api: Api, username: string): Promise<number | undefined> {
  return (await api.send('GET /users', { username }, z.array(z.object({ id: z.number() })))).data[0]?.id;
}

/** Somebody's role in the project, through any of its groups. 0 for none. */
export async function accessLevel(api: Api, user: number): Promise<number> {
  const member = (await api.send(`GET ${PROJECT}/members/all/{user}`, { user }, memberSchema).catch(ifMissing))?.data;
  return member?.state === 'active' && member.membership_state !== 'awaiting' ? member.access_level : 0;
}

/** Of the bots, only the token's own account, which labels the issues that the orchestrator opens. */
export async function canWrite(api: Api, login: string): Promise<boolean> {
  const user = await userId(api, login);
  if (user === undefined || (await accessLevel(api, user)) < DEVELOPER) return false;
  return !BOT.test(login) || (await api.send('GET /user', {}, z.object({ id: z.number() }))).data.id === user;
}
