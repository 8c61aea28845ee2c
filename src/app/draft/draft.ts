import { existsSync } from 'node:fs';
import { mkdir, realpath } from 'node:fs/promises';
import { dirname, join, parse, relative, resolve } from 'node:path';
import type { Config } from '../../config/config.ts';
import { entriesOf } from '../../config/sources.ts';
import { findCheckout } from '../../git/checkout.ts';
import type { AgentRun } from '../../model/agent.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { oneLine, plural, printable } from '../../model/text/text.ts';
import { createExclusive, withTempFolder } from '../../os/files.ts';
import { asPartsOf, checklistIn, type DraftReading, readDraft, withGoal } from '../../roadmap/drafted.ts';
import { isMarkdown } from '../../roadmap/paths.ts';
import { parseQuestion } from '../../worker/agent/answer.ts';
import { loadHarnessConfig } from '../harnesses.ts';
import { openPlanner, type Progress } from './planner.ts';
import { draftPrompt, mendPrompt } from './prompt.ts';
import { type DraftRequest, readSubject } from './subject.ts';

export interface Drafted extends DraftReading {
  file: string;
  /** The config's `roadmap` names that file already. */
  isRoadmap: boolean;
  runs: AgentRun[];
}

/** What the reader is told that the draft is called. No roadmap has a file there. */
const READ_AS = '.git/draft.md';

/** Has the planner write a checklist, into a new file. */
export async function draft(dir: string, request: DraftRequest, told: Progress): Promise<Drafted> {
  const checkout = await findCheckout(dir);
  const { root } = checkout;
  if (request.out !== undefined && existsSync(request.out))
    throw new InputError(`${request.out} exists, and is left as it is. Give --out a new file's name.`);
  const config = await loadHarnessConfig(root);
  return withTempFolder('draft', async (made) => {
    const temp = await realpath(made);
    const { subject, existing } = await readSubject(root, config, request, temp);
    const planner = await openPlanner(checkout, config, temp, told);
    const attempt = async (prompt: string): Promise<DraftReading & { reply: string; text: string }> => {
      const reply = printable(await planner.ask(prompt));
      const listed = checklistIn(reply);
      const question = listed === '' ? parseQuestion(reply) : undefined;
      if (question !== undefined)
        throw new InputError(`The planner asks: ${question}\nPut your answer in the goal, and draft again.`);
      const text =
        subject.split && listed
          ? await asPartsOf(subject.split.task, listed)
          : withGoal(listed, subject.document ? undefined : subject.goal);
      return { ...(await readDraft(text, READ_AS, existing)), reply, text };
    };

    const prompt = await draftPrompt(root, config, subject, existing.tasks);
    let best = await attempt(prompt);
    const wrong = [...best.faults, ...best.gaps];
    if (wrong.length > 0) {
      told.step(`The reader finds ${plural(wrong.length, 'fault')}. They go back to the model, once.`);
      // A draft that has been paid for is not lost to a second run that fails, or does worse.
      const second = await attempt(mendPrompt(prompt, best.text || best.reply, wrong)).catch((error: unknown) => {
        if (best.tasks.length === 0) throw error;
        told.step(messageOf(error));
      });
      if (
        second &&
        (best.tasks.length === 0 || (second.tasks.length > 0 && second.faults.length <= best.faults.length))
      )
        best = second;
    }
    const { tasks, faults, gaps, text, reply } = best;
    if (tasks.length === 0)
      throw new Error(`The planner wrote no checklist, even when asked again. It said: ${oneLine(reply, 600)}`);
    const path = await writeNew(request.out ?? usualPath(root, config), text);
    const isRoadmap = entriesOf(config.roadmap, 'path').some((source) => resolve(root, source.path) === path);
    return { tasks, faults, gaps, file: relative('.', path), isRoadmap, runs: planner.runs };
  });
}

/** The roadmap's own file while there is none. */
function usualPath(root: string, config: Config): string {
  const paths = entriesOf(config.roadmap, 'path').map(({ path }) => resolve(root, path));
  return paths.find((path) => isMarkdown(path) && !existsSync(path)) ?? join(root, 'ROADMAP.draft.md');
}

async function writeNew(wanted: string, text: string): Promise<string> {
  let path = resolve(wanted);
  const { dir, name, ext } = parse(path);
  await mkdir(dirname(path), { recursive: true });
  for (let copy = 2; !(await createExclusive(path, text)); copy++) path = join(dir, `${name}-${copy}${ext}`);
  return path;
}
