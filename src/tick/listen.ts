import { issueLabels } from '../config/sources.ts';
import { planHaving } from '../engine/people/hear.ts';
import { hasQuote } from '../engine/people/quotes.ts';
import { followedTalks, type Heard, isListedBot, mayHaveNews, newRemarks } from '../engine/people/talks.ts';
import { plan } from '../engine/plan.ts';
import type { Ports, View } from '../engine/ports.ts';
import type { World } from '../engine/world.ts';
import type { Ledger } from '../model/ledger.ts';
import { isSameTalk, markOf, type Remark, type Talk, type TalkDesk } from '../model/talk.ts';
import { unreadForge } from './observe.ts';

/** Reads the conversations that may have news, and plans with them. If an open one cannot be read, nothing is decided. */
export async function listenAndPlan({ forge: { talk: desk } }: Ports, world: World): Promise<View> {
  const { ledger, forge, now } = world;
  if (!desk || 'unknown' in forge) return { world, plan: plan(world) };
  const heard: Heard[] = [];
  for (const talk of followedTalks(ledger, now).filter((one) => mayHaveNews(one, forge, ledger))) {
    const { pr } = talk;
    try {
      const stamp = forge.stamps?.find(({ number }) => number === pr)?.stamp;
      heard.push({ pr, stamp, remarks: await vettedRemarks(desk, world, talk) });
    } catch (error) {
      const deaf = { ...world, forge: unreadForge(ledger, error, now) };
      if (ledger.changes.some((change) => change.pr === pr)) return { world: deaf, plan: plan(deaf) };
      // Its replies may have been posted already, and nobody waits for them.
      ledger.talks = ledger.talks?.map((one) => (isSameTalk(one, talk) ? { ...one, unsaid: [] } : one));
    }
  }
  return { world, plan: planHaving(world, heard) };
}

/** The last look before a merge: whether somebody who may be a writer has spoken since the plan. */
export async function hasBeenSpokenTo({ forge }: Ports, world: World, ledger: Ledger, pr: number): Promise<boolean> {
  const talk = ledger.talks?.find((one) => isSameTalk(one, { pr })) ?? { pr, done: [], stamp: '' };
  if (!forge.talk) return false;
  const news = newRemarks(talk, await vettedRemarks(forge.talk, world, talk));
  const spoken = news.some(({ by, writes }) => writes !== false && !isListedBot(world.config, by));
  if (spoken) talk.stamp = undefined;
  return spoken;
}

/** The same for the task's issue. It is read as a tick reads it, so an edit or a closing is found too. */
export async function hasIssueMoved({ forge, source }: Ports, world: World, id: string): Promise<boolean> {
  const seen = world.roadmap.tasks.find((task) => task.id === id);
  if (seen?.issue === undefined) return false;
  const { base, tip } = world.git;
  const labels = issueLabels(world.config.roadmap);
  const snapshot = await forge.observe({
    base,
    tracked: [],
    issueLabels: labels,
    pageSize: world.ledger.forge_page?.size,
  });
  const { tasks, unread } = await source.list({ base, tip, mayWrite: false, forge: snapshot });
  if (unread !== undefined) throw new Error(unread);
  const now = tasks.find((task) => task.id === id);
  const done = seen.remarks?.map((remark) => remark.id) ?? [];
  return now?.fingerprint !== seen.fingerprint || newRemarks({ done }, now.remarks ?? []).length > 0;
}

/** Rights are asked for afresh with each new remark, so none goes stale and a quiet tick asks nothing. */
async function vettedRemarks(desk: TalkDesk, { config }: World, talk: Pick<Talk, 'pr' | 'done'>): Promise<Remark[]> {
  const remarks = await desk.remarks(talk.pr);
  const rights = new Map<string, boolean | undefined>();
  const news = newRemarks(talk, remarks);
  // Anybody can write our marker, so a comment that has it may be quoted only if its author writes.
  const ours = news.some(({ body }) => hasQuote(body)) ? remarks.filter(({ body }) => markOf(body) !== undefined) : [];
  for (const remark of [...news, ...ours]) {
    const { by, writes, unread } = remark;
    if (writes !== undefined || unread || isListedBot(config, by)) continue;
    if (!rights.has(by)) rights.set(by, await desk.canWrite(by));
    remark.writes = rights.get(by);
  }
  return remarks;
}
