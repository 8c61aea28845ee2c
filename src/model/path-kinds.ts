import picomatch from 'picomatch/posix';

/** An agent loads these from whichever folder it works in. */
const LOADED_BY_NAME = '**/{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI,QWEN}.md';
const LOADED_NAME = /\/(AGENTS(\.override)?|CLAUDE(\.local)?|GEMINI|QWEN)\.md$/;

/** Files that tell this repository's agents what to do. A skill anywhere else is one that the project ships. */
const AGENT_INSTRUCTIONS = [
  LOADED_BY_NAME,
  '**/{.claude,.codex,.opencode,.omp,.agents,.cursor,.gemini,.qwen,.goose}/**',
  '.kiro/{agents,hooks,settings,skills,steering}/**',
  '{.cursorrules,.goosehints,.mcp.json,opencode.json,opencode.jsonc}',
  '.github/{copilot-instructions.md,instructions/**,agents/**,hooks/**,skills/**,copilot/**,mcp.json}',
];

export const DEFAULT_PROTECTED: string[] = [
  '.orchestrator/**',
  '{.github,.gitea,.forgejo}/workflows/**',
  '{.github/actions/**,.gitlab-ci.yml,.gitlab/ci/**,.circleci/**,.ci/**,Jenkinsfile,azure-pipelines.yml}',
  '**/{LICENSE,LICENCE,COPYING,NOTICE}{,.md,.txt,.rst,-MIT,-APACHE,.LESSER}',
  ...AGENT_INSTRUCTIONS,
];

/** The same few lists of the config are asked about for each change on each tick. */
const compiled = new Map<string, (path: string) => boolean>();

/** Letter case is ignored, as it is by the file systems of Windows and macOS. A folder matches all that is in it. */
export function matcher(globs: string[]): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const key = globs.join('\0');
  return (path) => {
    const matches =
      compiled.get(key) ??
      picomatch(
        globs.map((glob) => glob.replace(/^\.?\/|\/$/g, '')).flatMap((glob) => [glob, `${glob}/**`]),
        { dot: true, nocase: true },
      );
    compiled.set(key, matches);
    return matches(path);
  };
}

/**
 * As `matcher`, for the `protected` paths. A page such as `docs/gemini.md` only has the name of an agent's instructions.
 * At the top, where agents look by name, a file system that ignores case would give it to them.
 */
export function protectedBy(globs: string[]): (path: string) => boolean {
  const [all, others] = [matcher(globs), matcher(globs.filter((glob) => glob !== LOADED_BY_NAME))];
  return (path) => (path.includes('/') && !LOADED_NAME.test(path) ? others(path) : all(path));
}

/** Whether agents or the orchestrator take their instructions from it. */
export const isInstruction: (path: string) => boolean = protectedBy([...AGENT_INSTRUCTIONS, '.orchestrator/**']);

export function isSkill(path: string): boolean {
  return /(^|\/)SKILL\.md$/.test(path);
}

/** Instructions and skills look like documents, but are treated as code. */
export function isDocument(path: string): boolean {
  // Text files such as requirements.txt and CMakeLists.txt are code, even under docs/.
  const prose = /\.(md|markdown|rst|adoc)$|(^|\/)(README|CHANGELOG)(\.txt)?$/i.test(path);
  return (prose || /^docs?\/.*\.(png|jpe?g|gif|svg|webp|pdf)$/i.test(path)) && !isInstruction(path) && !isSkill(path);
}
