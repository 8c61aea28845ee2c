import { git, gitList } from '../../git/git.ts';
import { inert } from '../../model/message/inert.ts';
import { prose } from './prose.ts';

/** What the orchestrator can say under a template's headings. `summary` is its authors' own text, the rest Markdown. */
export interface Answers {
  summary: string;
  task: string;
  tests: string;
  issues: string;
  breaking: string;
}

interface Section {
  /** The whole line. Empty before the first heading. */
  heading: string;
  text: string;
}

const FOLDERS = ['.github/', '.gitea/', '.forgejo/', '', 'docs/'];
const GITLAB_FOLDER = '.gitlab/merge_request_templates/';
const HEADING = /^(?:#{1,6} +\S.*|\*\*[^*\n]+\*\*:?)[ \t]*$/;
const CHECKBOX = /^\s*[-*+] \[[ xX]\]/m;
const COMMENT = /<!--[^]*?-->/g;

/** Where an answer goes if its authors have not written under that heading themselves. The first that fits counts. */
const TOPICS: Array<[keyof Answers, RegExp]> = [
  ['breaking', /breaking/i],
  ['issues', /issue|ticket|related|closes|fixes/i],
  ['tests', /\btest|verif|validat/i],
  ['summary', /summary|descri|what|overview|chang|about/i],
  ['task', /why|motivation|context|background|problem|purpose/i],
];

/** The repository's template for pull requests as of a commit, wherever a forge would look for it. */
export async function readTemplate(root: string, commit: string): Promise<string | undefined> {
  const paths = await gitList(root, [
    'ls-tree',
    '--name-only',
    '-z',
    commit,
    '--',
    ...FOLDERS.map((one) => one || '.'),
    GITLAB_FOLDER,
  ]);
  const names = [...FOLDERS.map((folder) => `${folder}pull_request_template`), `${GITLAB_FOLDER}default`];
  const [path] = names.flatMap((name) => paths.filter((one) => one.toLowerCase().replace(/\.(md|txt)$/, '') === name));
  if (path === undefined) return undefined;
  const text = (await git(root, ['cat-file', 'blob', `${commit}:${path}`])).replace(/^\uFEFF|\r/g, '');
  // GitLab's quick actions, such as /assign me, are never carried out, and would be left as text.
  const shown = path.startsWith(GITLAB_FOLDER) ? text.replace(/^\/\w+( .*)?\n?/gm, '') : text;
  return shown.replace(/^---\n[^]*?\n---\n/, '').trim() || undefined;
}

/** The template with its questions answered. Its boxes stay as they are: those are a person's to tick. */
export function filled(template: string, answers: Answers): string {
  const [sections, written] = [sectionsOf(template), sectionsOf(answers.summary)];
  const under = ({ heading }: Section, among: Section[]): Section[] =>
    among.filter((other) => heading !== '' && gist(other.heading) === gist(heading));
  const rest = written.filter((section) => under(section, sections).length === 0);
  const left = { ...answers, summary: prose(rest.map(({ heading, text }) => `${heading}\n${text}`).join('\n')) };

  const parts = sections.map((section) => {
    const { heading, text } = section;
    const own = prose(
      under(section, written)
        .map((one) => one.text)
        .join('\n'),
    );
    const topic = TOPICS.find(([, sign]) => sign.test(heading))?.[0];
    // "Type of change" and its boxes ask for no summary.
    const takes =
      topic !== undefined && !(topic === 'summary' && CHECKBOX.test(text) && /type|kind|checklist/i.test(heading));
    const answer = [own, takes ? left[topic] : ''].filter(Boolean).join('\n\n');
    if (takes) left[topic] = '';
    // The example in "Fixes #123" must close nothing.
    return [heading, answer, inert(answer === '' ? text.trim() : notAsked(text))].filter(Boolean).join('\n\n');
  });
  return [left.summary, ...parts, left.breaking, left.task && `## Task\n\n${left.task}`, left.issues]
    .filter(Boolean)
    .join('\n\n');
}

/** What stays of an answered section: its boxes, and its comments, which a bot may look for. */
function notAsked(text: string): string {
  const boxes = text
    .replace(COMMENT, '')
    .split('\n')
    .filter((line) => CHECKBOX.test(line));
  return [boxes.join('\n'), ...(text.match(COMMENT) ?? [])].filter(Boolean).join('\n\n');
}

function sectionsOf(text: string): Section[] {
  const hidden = [...text.matchAll(/<!--[^]*?-->|^(`{3,})[^]*?^\1/gm)];
  const sections = [{ heading: '', text: '' }];
  let at = 0;
  for (const line of text.split('\n')) {
    const inside = hidden.some((span) => span.index <= at && at < span.index + span[0].length);
    const last = sections.at(-1);
    if (HEADING.test(line) && !inside) sections.push({ heading: line.trim(), text: '' });
    else if (last) last.text += `${line}\n`;
    at += line.length + 1;
  }
  return sections;
}

function gist(heading: string): string {
  return heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}
