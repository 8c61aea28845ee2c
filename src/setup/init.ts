import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { CONFIG_PATH } from '../config/location.ts';
import { forgeKind } from '../forge/registry.ts';
import { defaultBase, findCheckout, notedDefaultBranch } from '../git/checkout.ts';
import { gitList, withoutCredentials } from '../git/git.ts';
import type { Checkout } from '../git/remote.ts';
import { shellWord } from '../model/command.ts';
import { InputError } from '../model/errors.ts';
import { plural } from '../model/text/text.ts';
import { keepPrettierOut } from '../os/state-folder.ts';
import { render } from '../report/render.ts';
import { sandboxRefusal, whyNoSandbox } from '../sandbox/bubblewrap.ts';
import { configJsonSchema } from '../store/config/explain-issue.ts';
import { detectAgents } from './detect-agents.ts';
import { detectBuildFolders, detectCommands } from './detect-commands.ts';
import { detectConventions } from './detect-conventions.ts';
import { detectHooks } from './detect-hooks.ts';
import { detectPullCi, detectRoadmap, forgeByName, forgeQuestion, roadmapPlacesIn } from './detect-project.ts';

export interface Initialised {
  /** What was detected, by name. */
  found: Array<[name: string, value: string]>;
  /** What the user still has to supply. */
  missing: string[];
  /** Why the sandbox cannot work here. */
  noSandbox?: string;
  checkout: Checkout;
  base: string;
  /** The keys that say how the checks run. */
  written: Record<string, unknown>;
}

export const SCHEMA_PATH = '.orchestrator/config.schema.json';

/** Writes a config from what the repository and PATH show. It asks nothing, and runs no program but git, ssh and bwrap. */
export async function init(dir: string, { sandbox = false } = {}): Promise<Initialised> {
  const checkout = await findCheckout(dir);
  const { root, remote } = checkout;
  if (existsSync(join(root, CONFIG_PATH)))
    throw new InputError(`${CONFIG_PATH} already exists, and is left as it is. Edit it, or remove it first.`);
  const noSandbox = whyNoSandbox();
  if (sandbox && noSandbox !== undefined) throw new InputError(sandboxRefusal(noSandbox));

  const files = await gitList(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const [base, roadmap, { setup, checks: tests }, hooks, commit] = await Promise.all([
    defaultBase(checkout),
    detectRoadmap(root, files),
    detectCommands(root, files),
    detectHooks(root, files),
    detectConventions(root, files),
  ]);
  const unread = roadmap ? undefined : roadmapPlacesIn(files).find((path) => files.includes(path));
  const checks = [...new Set([...tests, ...hooks.checks])];
  const kind = forgeByName(remote);
  const forge = forgeKind({ forge: { kind } }, remote);
  const question = forgeQuestion(root, { forge: { kind } }, remote);
  // The clone's note of the default branch may be out of date, so it is not written down as the owner's word.
  const followsDefault = (await notedDefaultBranch(checkout)) !== undefined;
  const hostedCi = forge !== 'local' && (await detectPullCi(root, base, forge)) === 'runs';
  const needsChecks = tests.length === 0 && !hostedCi;
  const keep = detectBuildFolders(files);
  const agents = detectAgents();
  const text = await render('config.yaml', {
    base: flow(base),
    followsDefault,
    asksForge: question !== undefined,
    namesForge: kind,
    remote: remote !== undefined,
    hosted: forge !== 'local',
    ci: hostedCi ? 'auto' : 'none',
    roadmap: flow([roadmap?.path ?? 'ROADMAP.md']),
    setup: setup.length > 0 && flow(setup),
    checks: flow(checks),
    keep: keep.length > 0 && flow(keep),
    needsChecks,
    fromHooks: checks.length > tests.length,
    commit: (commit.style !== 'plain' || commit.sign_off) && commit,
    sandbox: sandbox || 'auto',
    agents: { missing: '', ...agents },
  });
  await writeSchema(root);
  await writeFile(join(root, CONFIG_PATH), text, { flag: 'wx' });

  return {
    found: [
      [
        'remote',
        remote
          ? `${withoutCredentials(remote.url)} (${question ? 'unknown' : forge} forge)`
          : 'none: merges go to the local branch',
      ],
      ['base', followsDefault ? `${base}, or whichever is the remote's default branch` : base],
      [
        'roadmap',
        roadmap ? `${roadmap.path}, ${plural(roadmap.open, 'open task')} (read as ${roadmap.reading})` : 'none found',
      ],
      ['checks', [...checks, ...(hostedCi ? ["the forge's CI"] : [])].join(', and ') || 'none found'],
      ['commits', `${commit.style}${commit.sign_off ? ', signed off' : ''}`],
      ['agents', agents.found.join(', ') || 'none found'],
    ],
    missing: [
      question && `forge: ${question}`,
      !roadmap &&
        `roadmap: write ROADMAP.md, with a line for each task such as "- [ ] T1: Add a health route", or have it written: orchestrator draft ${unread === undefined ? '"your goal"' : `--from ${shellWord(unread)}`}`,
      needsChecks && 'checks: name the command that runs your tests, such as [npm test]',
      hooks.unread.length > 0 &&
        `checks: hooks do not run for the orchestrator, so add what these enforce: ${hooks.unread.join('; ')}`,
      agents.missing && `harnesses: ${agents.missing}`,
    ].filter((line) => typeof line === 'string'),
    noSandbox,
    checkout,
    base,
    written: { roadmap: roadmap?.path ?? 'ROADMAP.md', setup, checks, sandbox: sandbox || 'auto' },
  };
}

/** The schema that editors check the config against. */
export async function writeSchema(root: string): Promise<void> {
  const path = join(root, SCHEMA_PATH);
  await mkdir(dirname(path), { recursive: true });
  await keepPrettierOut(dirname(path));
  await writeFile(path, `${JSON.stringify(configJsonSchema(), undefined, 2)}\n`);
}

function flow(value: unknown): string {
  return stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();
}
