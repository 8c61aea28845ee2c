import type { Command } from 'commander';
import { openWorkspace } from '../../app/workspace.ts';
import { guardedIn, ownRange, reviewOf, type ReviewView } from '../../engine/explain/reading.ts';
import { inReadingOrder, riskInWords } from '../../engine/explain/stacks.ts';
import { stateInWords } from '../../engine/explain/task-views.ts';
import { why } from '../../engine/explain/why.ts';
import { resolveTask } from '../../engine/owner/commands.ts';
import { keptWork } from '../../engine/owner/kept-work.ts';
import type { View } from '../../engine/ports.ts';
import { lastMerge } from '../../engine/situation.ts';
import { type FilePatch, patchOf } from '../../git/patches.ts';
import { screenedText } from '../../harness/secrets.ts';
import { InputError } from '../../model/errors.ts';
import type { TaskState, WaitReason } from '../../model/plan.ts';
import { commandLine } from '../../model/remedy.ts';
import { listed, oneLine, printable, short, visible } from '../../model/text/text.ts';
import { look } from '../../tick/tick.ts';
import { paint, paintState, print, printJson, withExamples, wrap } from '../output.ts';

/** `diff --json`. Its keys are a public contract. */
interface DiffJson {
  task: string;
  title: string;
  state: TaskState;
  held?: boolean;
  sha: string;
  on: string[];
  at_risk: string[];
  reason?: WaitReason;
  detail: string;
  audit?: string;
  command?: string;
  review: ReviewView | null;
  /** A file that is not `shown` is too long, and only its header is in `patch`. */
  files: Array<{ name: string; added: number; removed: number; protected: boolean; shown: boolean }>;
  patch: string;
  /** Prints the whole patch, unmasked. */
  git_command: string;
  /** The next change that waits for an approval. */
  next?: string;
}

export function register(program: Command): void {
  withExamples(program.command('diff <task>'), 'diff T2', 'diff T2 --json')
    .description("print a change's own patch, its review and what it waits for")
    .option('--json', 'print JSON')
    .action(async (given: string, { json }: { json?: boolean }) => {
      const workspace = await openWorkspace('.');
      const view = await look(workspace);
      const shown = await diffJson(workspace.root, view, resolveTask(view.world, given));
      if (json) printJson(shown);
      else printDiff(shown);
    });
}

async function diffJson(root: string, view: View, task: string): Promise<DiffJson> {
  const { world, plan } = view;
  const change =
    plan.ledger.changes.find((open) => open.task === task) ?? keptWork(plan.ledger, task)?.leftover?.change;
  const merged = lastMerge(plan.ledger, task)?.commit;
  const order = inReadingOrder(view);
  const place = order.findIndex((one) => one.task === task);
  const { on = [], at_risk = [], to_approve } = order[place] ?? {};
  const sha = change ? (to_approve ?? world.git.branches.get(change.branch)?.head) : merged;
  const [own] = why(view, task);
  if (sha === undefined || !own)
    throw new InputError(`${task} has no commit to show. See where it stands: ${commandLine({ verb: 'why', task })}`);
  const range = change ? ownRange(world, change, sha) : `${sha}^..${sha}`;
  const patch = await patchOf(root, range, guardedIn(view, change ?? { jobs: [] }));
  if (!patch) throw new InputError(`git no longer has ${short(sha)}, the commit of ${task}.`);

  const mask = (text: string): Promise<string> => screenedText(text, world.config, root);
  const review = change && reviewOf(change, sha);
  const { title, state, held, reason, detail, audit, command } = own;
  return {
    task,
    title,
    state,
    held,
    sha,
    on,
    at_risk,
    reason,
    detail: await mask(detail),
    audit,
    command: to_approve === undefined ? command : commandLine({ verb: 'approve', task, sha }),
    review: review ? { ...review, verdict: await mask(review.verdict), findings: await mask(review.findings) } : null,
    files: patch.files.map(({ name, added, removed, guarded, lines }) => ({
      name,
      added,
      removed,
      protected: guarded,
      shown: lines !== undefined,
    })),
    patch: await mask(patch.files.map(asText).join('')),
    git_command: patch.command,
    next: order.slice(place + 1).find((one) => one.to_approve !== undefined)?.task,
  };
}

function asText({ header, lines = [] }: FilePatch): string {
  return [...header, ...lines].map((line) => `${line}\n`).join('');
}

/** The patch comes first, so that what is needed to decide is still on the screen when it ends. */
function printDiff(shown: DiffJson): void {
  const { task, title, state, sha, on, detail, audit, command, review, files, patch, next } = shown;
  for (const line of patch.split('\n').slice(0, -1)) print(coloured(visible(line)));
  const say = (text: string | undefined | false): void => {
    if (text) print(`  ${wrap(oneLine(text, 1000), 2)}`);
  };
  const names = (wanted: (file: DiffJson['files'][number]) => boolean): string =>
    listed(files.filter(wanted).map(({ name }) => name));
  const [guarded, unshown] = [names((file) => file.protected), names((file) => !file.shown)];

  if (patch !== '') print();
  const label = paintState(state, stateInWords(shown));
  print(`${paint('bold', oneLine(task))} ${oneLine(title, 70)} [${label}], at ${short(sha)}`);
  say(patch === '' && 'It changes nothing yet.');
  say(unshown && `Too long to show: ${unshown}. See all with: ${shown.git_command}`);
  say(guarded && `Protected: ${guarded}`);
  say(on.length > 0 && `Stacked on ${listed(on)}, whose work is not shown here.`);
  say(riskInWords(shown));
  say(audit !== undefined && !detail.includes(audit) && `Audit: ${audit}`);
  if (review) {
    say(`Review${review.current ? '' : ` of an earlier commit, ${short(review.sha)}`}: ${review.verdict}`);
    const findings = review.findings === '' ? [] : printable(review.findings).split('\n');
    for (const line of findings) print(`    ${wrap(line, 4)}`.trimEnd());
  } else say(state !== 'done' && 'It has not been reviewed.');
  say(detail);
  if (command !== undefined) print(`  ${paint('cyan', oneLine(command, 1000))}`);
  if (next !== undefined) say(`Next to read: ${commandLine({ verb: 'diff', task: next })}`);
}

function coloured(line: string): string {
  if (/^(diff |--- |\+\+\+ )/.test(line)) return paint('bold', line);
  const style = ({ '+': 'green', '-': 'red', '@': 'cyan' } as const)[line.charAt(0)];
  return style ? paint(style, line) : line;
}
