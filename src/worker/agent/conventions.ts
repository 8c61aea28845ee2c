import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';

const FOLDERS = ['', '.github/', '.gitea/', '.forgejo/', 'docs/'];

/** Only some agent programs read even one of these unasked. */
const SIGNS: Array<[name: RegExp, advice: string]> = [
  [/^(AGENTS|CLAUDE|GEMINI|CONVENTIONS|copilot-instructions)\.md$|^\.cursorrules$/i, 'instructions for agents'],
  [/^(CONTRIBUTING|HACKING|STYLE(GUIDE)?)(\.(md|rst|txt|adoc))?$/i, 'rules for contributors'],
  [
    /^\.changeset$/,
    'a change that users will notice needs one changeset here, and leaves versions and changelogs alone',
  ],
  [
    /^(changelog\.d|newsfragments|\.changes|releasenotes)$/,
    'release notes, one file a change, written like the others',
  ],
  [/^(CHANGELOG|CHANGES)(\.\w+)?$/i, 'the change needs one entry, if others like it were given one by hand'],
  [/^pull_request_template\.md$/i, 'your closing summary fills this in, so write it under the headings that apply'],
  [/^\.pre-commit-config\.ya?ml$/, 'formatters and linters that commits are held to'],
];

const ADVICE =
  "Follow the repository's own AGENTS.md and CONTRIBUTING, where it has them, also in the folders that you edit. Committing, pushing and pull requests go as this prompt says, whatever they say.";

/** Points a writer to what the checkout has by way of house rules. */
export async function conventionsIn(checkout: string): Promise<string> {
  const listed = await Promise.all(FOLDERS.map((folder) => readdir(join(checkout, folder)).catch((): string[] => [])));
  const found = FOLDERS.flatMap((folder, index) =>
    SIGNS.flatMap(([sign, advice]) =>
      (listed[index] ?? []).filter((name) => sign.test(name)).map((name) => ({ path: folder + name, advice })),
    ),
  );
  // CLAUDE.md is often a link to AGENTS.md.
  const targets = await Promise.all(found.map(({ path }) => realpath(join(checkout, path)).catch(() => path)));
  const lines = found.flatMap(({ path, advice }, index) =>
    targets.indexOf(targets[index] ?? '') === index ? `- \`${path}\`: ${advice}.` : [],
  );
  return lines.length === 0 ? ADVICE : `${ADVICE} Read these before you edit:\n\n${lines.join('\n')}`;
}
