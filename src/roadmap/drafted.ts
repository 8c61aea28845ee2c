// A checklist that a model has written: where it is in the reply, and what the reader makes of it.
import type { FileSource } from '../config/sources.ts';
import { afterLabel } from '../model/done.ts';
import { InputError } from '../model/errors.ts';
import type { Files, Task } from '../model/task.ts';
import { oneLine, plural, someOf } from '../model/text/text.ts';
import { readRoadmap } from './index.ts';
import { slugOf } from './names.ts';

/** What a draft is read beside. `tasks` are those that it may name, and whose ids are taken. */
export interface Existing {
  sources: FileSource[];
  files: Files;
  tasks: Task[];
}

export interface DraftReading {
  tasks: Task[];
  /** What keeps a task from running as its author meant. */
  faults: string[];
  /** What a task lacks, though it would run. */
  gaps: string[];
}

const BOX = /^\s*(?:[-*+]|\d+[.)]) \[.?\] /;
const FENCE = /^(`{3,}|~{3,})/;

/** The checklist in a reply, without a fence around it or the talk before and after. */
export function checklistIn(reply: string): string {
  const lines = reply.replaceAll('\r\n', '\n').split('\n');
  const [first, last] = [lines.findIndex((line) => BOX.test(line)), lines.findLastIndex((line) => BOX.test(line))];
  if (first < 0) return '';
  const fences = lines.flatMap((line, index) => (index < first && FENCE.test(line) ? index : []));
  const wrapper = fences.findLast((index) => /(?:markdown|md)\s*$/.test(lines[index] ?? ''));
  const opening = fences.length % 2 === 1 ? (wrapper ?? fences.at(-1)) : undefined;
  const heading = lines.findIndex((line, index) => index < first && /^#|^\W*goal\W*:/i.test(line));
  const start = opening === undefined ? (heading < 0 ? first : heading) : opening + 1;
  // All that belongs to the last task is indented under it.
  const end = lines.findIndex((line, index) => index > last && (opening === undefined ? /^\S/ : FENCE).test(line));
  const kept = lines.slice(start, end < 0 ? undefined : end);
  return `${kept.join('\n').trim()}\n`;
}

/** The checklist with the owner's own words as the plan's `Goal:` line, in place of the model's version of them. */
export function withGoal(checklist: string, goal: string | undefined): string {
  if (checklist === '' || !goal?.trim()) return checklist;
  const lines = checklist.split('\n');
  const top = lines[0]?.startsWith('# ') ? 1 : 0;
  const body = lines.findIndex((line, at) => at >= top && (BOX.test(line) || line.startsWith('#')));
  const own = lines.findIndex((line, at) => at < body && afterLabel('Goal', line) !== undefined);
  const blank = lines.findIndex((line, at) => at > own && (line.trim() === '' || at === body));
  const rest = lines.filter((_, at) => at >= top && (own < 0 || at < own || at >= blank));
  const parts = [lines.slice(0, top).join(''), `Goal: ${oneLine(goal, Infinity)}`, rest.join('\n').trim()];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** The checklist as parts of `whole`, each of which says so. Those that start it inherit its prerequisites. */
export async function asPartsOf(whole: Task, checklist: string): Promise<string> {
  const lines = checklist.split('\n');
  const path = 'parts.md';
  const { tasks } = await readRoadmap([{ path, format: 'checklist' }], new Map([[path, Buffer.from(checklist)]]), true);
  for (const { line, dependsOn, elsewhere = [], splitFrom } of tasks.toReversed()) {
    const needs = dependsOn.length > 0 ? [] : whole.dependsOn.filter((id) => !elsewhere.includes(id));
    const fields = [
      ...(splitFrom === undefined ? [`Split from: ${whole.id}`] : []),
      ...(needs.length > 0 ? [`Depends on: ${needs.join(', ')}`] : []),
    ];
    const indent = ' '.repeat(lines[line - 1]?.indexOf('[') ?? 0);
    lines.splice(line, 0, ...fields.map((field) => `${indent}- ${field}`));
  }
  return lines.join('\n');
}

/** Reads a draft as a tick would, were it at `path` beside the roadmap. */
export async function readDraft(checklist: string, path: string, existing: Existing): Promise<DraftReading> {
  const own = new Map([[path, Buffer.from(checklist)]]);
  const source: FileSource = { path, format: 'checklist' };
  try {
    const alone = await readRoadmap([source], own, true);
    const joint = await readRoadmap([...existing.sources, source], new Map([...existing.files, ...own]), true);
    const tasks = joint.tasks.filter(({ file }) => file === path);
    if (tasks.length === 0)
      return { tasks, faults: ['It has no task. A task is a line such as "- [ ] T1: Title".'], gaps: [] };
    const taken = new Set(existing.tasks.map(({ id }) => id));
    const faults = [
      ...joint.problems.filter(({ file }) => file === path).map(({ line, message }) => `Line ${line}: ${message}`),
      ...alone.tasks
        .filter(({ id }) => taken.has(id))
        .map(({ id }) => `The roadmap already has a task ${id}. Use another id.`),
      ...tasks.flatMap((task) => faultsOf(task, taken)),
    ];
    return { tasks, faults, gaps: gapsIn(alone.tasks) };
  } catch (error) {
    if (error instanceof InputError) return { tasks: [], faults: [error.message], gaps: [] };
    throw error;
  }
}

function faultsOf(
  { id, status, skipReason, elsewhere = [], dependsOn, splitFrom }: Task,
  taken: Set<string>,
): string[] {
  const unknown = elsewhere.filter((need) => !taken.has(need));
  return [
    status !== 'open' && `${id} would not run: ${skipReason ?? 'it is marked done'}.`,
    unknown.length > 0 && `${id} comes after ${someOf(unknown)}, which is no task.`,
    splitFrom !== undefined &&
      [...dependsOn, ...elsewhere].includes(splitFrom) &&
      `${id} cannot come after ${splitFrom}, of which it is a part.`,
  ].filter((fault) => fault !== false);
}

function gapsIn(tasks: Task[]): string[] {
  const lacking: Record<string, (task: Task) => boolean> = {
    'an id': ({ id, title }) => id === slugOf(title),
    '"Done when"': ({ acceptance }) => acceptance.length === 0,
    '"Proof"': ({ proofs }) => proofs.length === 0,
    '"Files"': ({ files }) => files.length === 0,
  };
  return Object.entries(lacking).flatMap(([part, lacks]) => {
    const ids = tasks.filter(lacks).map(({ id }) => id);
    return ids.length === 0 ? [] : `${plural(ids.length, 'task')} without ${part}: ${someOf(ids, 10)}.`;
  });
}
