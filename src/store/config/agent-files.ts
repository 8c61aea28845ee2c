import type { Config } from '../../config/config.ts';
import type { ConfigIssue } from '../../config/location.ts';
import { codeOf, InputError, messageOf } from '../../model/errors.ts';
import { readAgentFile } from '../../os/agent-file.ts';

/** Gives each harness that names no model that of its agent file, so that routing knows it. Returns the faults. */
export function takeModelsFromAgentFiles({ harnesses }: Config, root: string): ConfigIssue[] {
  return Object.entries(harnesses).flatMap(([alias, harness]) => {
    if (harness.kind === 'external' || harness.agent_file === undefined || harness.enabled === false) return [];
    try {
      const { model } = readAgentFile(root, harness.agent_file);
      harness.model ??= model;
      return [];
    } catch (error) {
      const path = ['harnesses', alias, 'agent_file'];
      if (error instanceof InputError) return [{ path, message: `${path.join('.')}: ${error.message}` }];
      const cause = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${messageOf(error)})`;
      const remedy = 'Give its path from the root of the repository, such as .claude/agents/coder.md.';
      return [{ path, message: `${path.join('.')}: ${harness.agent_file} ${cause}.\n${remedy}` }];
    }
  });
}
