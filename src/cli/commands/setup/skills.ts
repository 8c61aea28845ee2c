import { type Command, Option } from 'commander';
import { findCheckout } from '../../../git/checkout.ts';
import { installSkills, SKILL_HOSTS, type SkillHost } from '../../../setup/skills.ts';
import { print, withExamples } from '../../output.ts';

export function register(program: Command): void {
  const skills = withExamples(program.command('skills'), 'skills install').description(
    'use the orchestrator from inside Claude Code, opencode or omp',
  );
  withExamples(skills.command('install'), 'skills install', 'skills install --for claude --project')
    .description('add the slash commands /roadmap-orchestrator and /plan-loop')
    .addOption(new Option('--for <PROGRAM...>', 'only for these; else for each that is found').choices(SKILL_HOSTS))
    .option('--project', 'install in this repository, not in your home folder')
    .action(async (options: { for?: SkillHost[]; project?: boolean }) => {
      const root = options.project ? (await findCheckout('.')).root : undefined;
      for (const path of await installSkills(options.for, root)) print(`Wrote ${path}`);
      print('In a new session, try: /roadmap-orchestrator --dry-run');
    });
}
