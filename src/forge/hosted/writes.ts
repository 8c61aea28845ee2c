import { gitSays } from '../../git/git.ts';
import { type Checkout, deleteIfAt, pushBranch } from '../../git/remote.ts';
import { type Forge, ForgeError, type PublishRequest } from '../../model/forge.ts';
import { refreshedBody } from '../../model/message/pull-body.ts';
import { listed, oneLine, printable } from '../../model/text/text.ts';
import { GITLAB_CI, WORKFLOW_FOLDERS } from '../../model/workflows.ts';

/** A pull request, as far as publishing has to know it. */
export interface PullPage extends Text {
  number: number;
  url: string;
  open: boolean;
  base: string;
  branch: string;
  fork: boolean;
  author?: string;
}

export interface Text {
  title: string;
  body: string;
}

/** The requests that publishing takes on one service. */
export interface PullRoutes {
  /** What comes before a pull request's number. */
  sign: string;
  /** The start of a title that makes a draft. */
  draftPrefix: RegExp;
  /** Undefined if there is none of that number. */
  read(number: number): Promise<PullPage | undefined>;
  /** Open pull requests, among which is the branch's if it has one. */
  candidates(request: PublishRequest): Promise<PullPage[]>;
  open(request: PublishRequest, text: Text, draft: boolean): Promise<PullPage>;
  edit(number: number, text: Partial<Text>): Promise<PullPage>;
  close(number: number): Promise<void>;
  /** Puts the labels on and asks the reviewers. Returns those that the forge would not take, each with its reason. */
  invite(number: number, wanted: { labels: string[]; reviewers: string[] }): Promise<string[]>;
}

const TITLE_LIMIT = 250;
const BODY_LIMIT = 65_000;

/** The writes that take the same steps on every hosted forge. */
export function pullWrites(
  checkout: Checkout,
  routes: PullRoutes,
): Pick<Forge, 'publish' | 'reword' | 'close' | 'deleteBranch'> {
  return {
    async publish(request) {
      const existing =
        (await numbered(routes, request)) ??
        (await routes.candidates(request)).find((pull) => isFrom(pull, request.branch) && pull.base === request.base);
      await pushBranch(checkout, request.branch, request.sha);
      const draft = request.throwaway === true && (await isBetterAsDraft(checkout.root, request.sha));
      const pull = await (existing ? refresh(routes, existing, request) : routes.open(request, textOf(request), draft));
      const uninvited = request.number === pull.number ? undefined : await invite(routes, pull, request);
      return { number: pull.number, url: pull.url, ...(uninvited && { uninvited }) };
    },
    async reword(number, body) {
      const pull = await routes.read(number);
      if (pull) await refresh(routes, pull, { title: pull.title, body });
    },
    async close(number) {
      // Gitea refuses to close one twice.
      if ((await routes.read(number))?.open) await routes.close(number);
    },
    deleteBranch: (branch, sha) => deleteIfAt(checkout, branch, sha),
  };
}

/** The number may date from another forge, and so be some other branch's. */
async function numbered(routes: PullRoutes, { number, branch }: PublishRequest): Promise<PullPage | undefined> {
  const pull = number === undefined ? undefined : await routes.read(number);
  if (!pull || !isFrom(pull, branch)) return undefined;
  // A push would bring back the branch of a change that a person has just ended.
  if (!pull.open)
    throw new ForgeError(`Pull request ${routes.sign}${number} is no longer open, so nothing was pushed.`);
  return pull;
}

/** Anyone can give a fork's branch the name of ours. */
function isFrom(pull: PullPage, branch: string): boolean {
  return pull.branch === branch && !pull.fork;
}

/** Code owners are asked to review every pull request but a draft. Yet a workflow that speaks of drafts may skip them. */
async function isBetterAsDraft(root: string, sha: string): Promise<boolean> {
  const has = async (pattern: string, paths: string[]): Promise<boolean> =>
    gitSays(root, ['grep', '--quiet', '-E', pattern, sha, '--', ...paths]);
  const owners = ['', 'docs/', '.github/', '.gitea/', '.forgejo/', '.gitlab/'].map((folder) => `${folder}CODEOWNERS`);
  const workflows = [...WORKFLOW_FOLDERS, GITLAB_CI, '.gitlab/ci'];
  return (await has('^[^#]*@', owners)) && !(await has('[Dd]raft|DRAFT|ready_for_review|WIP', workflows));
}

/** What a person has made of the title or the description stays. */
async function refresh(
  routes: PullRoutes,
  pull: PullPage,
  request: Pick<PublishRequest, 'title' | 'titled' | 'body'>,
): Promise<PullPage> {
  if (request.body === undefined) return pull;
  // Only a person takes this prefix off.
  const draft = routes.draftPrefix.exec(pull.title)?.[0] ?? '';
  const corrected = request.titled !== undefined && oneLine(pull.title.slice(draft.length)) !== request.titled;
  const { title, body } = textOf({
    title: corrected ? pull.title : (request.title.startsWith(draft) ? '' : draft) + request.title,
    body: refreshedBody(pull.body, request.body),
  });
  // Only what differs is sent, so that an edit made this instant is not undone.
  const changed = { ...(title !== oneLine(pull.title) && { title }), ...(body !== pull.body && { body }) };
  return Object.keys(changed).length === 0 ? pull : routes.edit(pull.number, changed);
}

/** What the forge would not take is for the owner to hear, and holds nothing up. */
async function invite(
  routes: PullRoutes,
  { number, author }: PullPage,
  { labels = [], reviewers = [] }: PublishRequest,
): Promise<string | undefined> {
  // Nobody reviews their own.
  const others = reviewers.filter((name) => name.toLowerCase() !== author?.toLowerCase());
  const refused = await routes.invite(number, { labels, reviewers: others });
  return refused.length === 0 ? undefined : `${routes.sign}${number} could not be given ${listed(refused)}`;
}

function textOf({ title, body = '' }: Pick<PublishRequest, 'title' | 'body'>): Text {
  return { title: oneLine(title, TITLE_LIMIT), body: printable(body).slice(0, BODY_LIMIT) };
}
