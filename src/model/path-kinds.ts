import picomatch from 'picomatch/posix';

/** Files that tell agents what to do. They look like documents, but are treated as code. */
const AGENT_INSTRUCTIONS = [
  '**/{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI,QWEN,SKILL}.md',
  '**/{.claude,.codex,.opencode,.omp,.agents,.cursor,.gemini,.qwen,.goose}/**',
  '.kiro/{agents,hooks,settings,steering}/**',
  '{.cursorrules,.goosehints,.mcp.json,opencode.json,opencode.jsonc}',
  '.github/{copilot-instructions.md,instructions/**,agents/**,hooks/**,copilot/**,mcp.json}',
];

export const DEFAULT_PROTECTED: string[] = [
  '.orchestrator/**',
  '{.github,.gitea,.forgejo}/workflows/**',
  '{.github/actions/**,.gitlab-ci.yml,.circleci/**,.ci/**,Jenkinsfile,azure-pipelines.yml}',
  '**/{LICENSE,LICENCE,COPYING,NOTICE}{,.md,.txt,.rst,-MIT,-APACHE,.LESSER}',
  ...AGENT_INSTRUCTIONS,
];

/** Letter case is ignored, as it is by the file systems of Windows and macOS. A folder matches all that is in it. */
export function matcher(globs: string[]): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  let matches: ((path: string) => boolean) | undefined;
  return (path) => {
    matches ??= picomatch(
      globs.map((glob) => glob.replace(/^\.?\/|\/$/g, '')).flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true, nocase: true },
    );
    return matches(path);
  };
}

const isInstruction = matcher([...AGENT_INSTRUCTIONS, '.orchestrator/**']);

export function isDocument(path: string): boolean {
  // Text files such as requirements.txt and CMakeLists.txt are code, even under docs/.
  const prose = /\.(md|markdown|rst|adoc)$|(^|\/)(README|CHANGELOG)(\.txt)?$/i.test(path);
  return (prose || /^docs?\/.*\.(png|jpe?g|gif|svg|webp|pdf)$/i.test(path)) && !isInstruction(path);
}
