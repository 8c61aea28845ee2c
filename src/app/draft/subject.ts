import { readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Config } from '../../config/config.ts';
import { entriesOf, type FileSource } from '../../config/sources.ts';
import { workSoFar } from '../../engine/change/split.ts';
import { resolveTask } from '../../engine/owner/commands.ts';
import { InputError } from '../../model/errors.ts';
import { fenced } from '../../model/text/text.ts';
import { decodeText } from '../../os/decode.ts';
import { unlessMissing } from '../../os/files.ts';
import { readPart } from '../../os/lines.ts';
import type { Existing } from '../../roadmap/drafted.ts';
import { readRoadmap } from '../../roadmap/index.ts';
import { roadmapFilesAt, roadmapFilesIn } from '../../store/roadmap-files.ts';
import { look } from '../../tick/tick.ts';
import { writeWorkSoFar } from '../../worker/agent/inherited-work.ts';
import { openWorkspace } from '../workspace.ts';
import { mayBeAStrangers, type Subject } from './prompt.ts';

export interface DraftRequest {
  goal?: string;
  from?: string;
  split?: string;
  out?: string;
}

/** About 100,000 tokens, which leaves a model room to read the code. */
const LONGEST_DOCUMENT = 400_000;
const WORK_TOLD = 60_000;

/** What the owner asks for, and the roadmap that the result has to fit. `temp` is a folder to write in. */
export async function readSubject(
  root: string,
  config: Config,
  { goal, from, split }: DraftRequest,
  temp: string,
): Promise<{ subject: Subject; existing: Existing }> {
  const sources = entriesOf(config.roadmap, 'path');
  if (split !== undefined) return taskToSplit(root, sources, { goal, split }, temp);
  const document = from === undefined ? undefined : { name: from, text: await readDocument(from) };
  // A draft from the roadmap itself is to take its place.
  const others = sources.filter(({ path }) => from === undefined || resolve(root, path) !== resolve(from));
  return { subject: { goal, document }, existing: await onDisk(root, others) };
}

async function readDocument(path: string): Promise<string> {
  const found = await unlessMissing(stat(path));
  if (!found?.isFile())
    throw new InputError(`${path} ${found ? 'is a folder' : 'does not exist'}. Give --from the path of a document.`);
  if (found.size > LONGEST_DOCUMENT)
    throw new InputError(`${path} is over 400 kB, which is more than a model can plan from. Draft a part at a time.`);
  const text = decodeText(await readFile(path), path);
  if (text.startsWith('%PDF'))
    throw new InputError(`${path} is not text. Save it as text or Markdown, and give --from that.`);
  if (text.trim() === '') throw new InputError(`${path} is empty. Write down what you want built, or give a goal.`);
  return text;
}

/** The checkout's files, with the tasks that are yet to be pushed. A roadmap that cannot be read is no reason to stop. */
async function onDisk(root: string, sources: FileSource[]): Promise<Existing> {
  try {
    const files = await roadmapFilesIn(root, sources);
    return { sources, files, tasks: (await readRoadmap(sources, files, true)).tasks };
  } catch (error) {
    if (error instanceof InputError) return { sources: [], files: new Map(), tasks: [] };
    throw error;
  }
}

async function taskToSplit(
  root: string,
  sources: FileSource[],
  { goal, split }: { goal?: string; split: string },
  temp: string,
): Promise<{ subject: Subject; existing: Existing }> {
  const { world, plan } = await look(await openWorkspace(root));
  const { tasks } = world.roadmap;
  const id = resolveTask(world, split);
  const task = tasks.find((one) => one.id === id);
  if (task?.status !== 'open')
    throw new InputError(`${id} is ${task?.status ?? 'not in the roadmap'}, so there is nothing to split.`);
  if (mayBeAStrangers(task)) throw new InputError(`${id} cannot be split yet. ${task.problem}`);
  const [sofar, patch] = [workSoFar(world.ledger, id), join(temp, 'work.patch')];
  const hasWork = sofar !== undefined && (await writeWorkSoFar(root, sofar, world.git.tip, patch));
  const work = hasWork ? fenced((await readPart(patch, 'start', WORK_TOLD)).text, 'diff') : undefined;
  const standing = plan.waits.find((wait) => wait.task === id && wait.remedy !== undefined)?.detail;
  return {
    subject: { goal, split: { task, standing, work } },
    existing: { sources, files: await roadmapFilesAt(root, world.git.tip, sources), tasks },
  };
}
