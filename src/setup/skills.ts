import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError } from '../model/errors.ts';
import { readIfPresent } from '../os/files.ts';
import { packagePath } from '../os/package-files.ts';
import { findProgram } from '../os/paths.ts';

export const SKILL_HOSTS = ['claude', 'opencode', 'omp'] as const;
export type SkillHost = (typeof SKILL_HOSTS)[number];

const SKILLS = ['roadmap-orchestrator', 'plan-loop'];
const MARK = '<!-- orchestrator skills install replaces this file while it has this line. -->';

/** Installs the slash commands for the user or, given its root, for one repository. Returns the files. */
export async function installSkills(asked: SkillHost[] | undefined, root?: string): Promise<string[]> {
  const hosts = asked ?? SKILL_HOSTS.filter((host) => findProgram(host) ?? existsSync(folderOf(host)));
  if (hosts.length === 0)
    throw new InputError(
      `None of ${SKILL_HOSTS.join(', ')} was found. Name one: orchestrator skills install --for claude`,
    );
  const files = hosts.flatMap((host) =>
    SKILLS.map((skill) => {
      // Only Claude Code makes a slash command of a skill's own name.
      const inside = host === 'claude' ? ['skills', skill, 'SKILL.md'] : ['commands', `${skill}.md`];
      return { skill, path: join(root === undefined ? folderOf(host) : join(root, `.${host}`), ...inside) };
    }),
  );
  for (const { path } of files) {
    if ((await readIfPresent(path))?.includes(MARK) === false)
      throw new InputError(`${path} is a file of your own, so nothing was installed. Move it away first.`);
  }
  for (const { skill, path } of files) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, `${await readFile(packagePath('skills', skill, 'SKILL.md'), 'utf8')}\n${MARK}\n`);
  }
  return files.map(({ path }) => path);
}

function folderOf(host: SkillHost): string {
  switch (host) {
    case 'claude':
      return process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
    case 'opencode':
      return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');
    case 'omp':
      return join(homedir(), '.omp', 'agent');
  }
}
