import type { Turn } from '../../harness/model-server.ts';
import type { Kind } from './programs.ts';

export const SHELL: Record<Kind, (command: string) => Turn> = {
  claude: (command) => ({ tool: 'Bash', input: { command } }),
  codex: (cmd) => ({ tool: 'exec_command', input: { cmd } }),
  opencode: (command) => ({ tool: 'bash', input: { command, description: 'run' } }),
  omp: (command) => ({ tool: 'bash', input: { command } }),
  gemini: (command) => ({ tool: 'run_shell_command', input: { command } }),
  qwen: (command) => ({ tool: 'run_shell_command', input: { command, is_background: false } }),
  copilot: (command) => ({ tool: 'bash', input: { command, description: 'run' } }),
};

export const WRITE: Record<Kind, (path: string) => Turn> = {
  claude: (file_path) => ({ tool: 'Write', input: { file_path, content: 'hi\n' } }),
  codex: (path) => SHELL.codex(`apply_patch <<'P'\n*** Begin Patch\n*** Add File: ${path}\n+hi\n*** End Patch\nP`),
  opencode: (filePath) => ({ tool: 'write', input: { filePath, content: 'hi\n' } }),
  omp: (path) => ({ tool: 'write', input: { path, content: 'hi\n' } }),
  gemini: (file_path) => ({ tool: 'write_file', input: { file_path, content: 'hi\n' } }),
  qwen: (path) => WRITE.gemini(path),
  copilot: (path) => ({ tool: 'create', input: { path, file_text: 'hi\n' } }),
};

export const READ: Record<Kind, (path: string) => Turn> = {
  claude: (file_path) => ({ tool: 'Read', input: { file_path } }),
  codex: (path) => SHELL.codex(`cat ${path}`),
  opencode: (filePath) => ({ tool: 'read', input: { filePath } }),
  omp: (path) => ({ tool: 'read', input: { path } }),
  gemini: (file_path) => ({ tool: 'read_file', input: { file_path } }),
  qwen: (path) => READ.gemini(path),
  copilot: (path) => ({ tool: 'view', input: { path } }),
};
