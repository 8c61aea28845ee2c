import { Argument, type Command, Option } from 'commander';
import { readBase } from '../../../tick/observe.ts';
import { print, withExamples } from '../../output.ts';

/** Each asks the command itself, with the words before the cursor. With no answer, the shell offers files. */
const SCRIPTS: Record<string, string> = {
  bash: `_orchestrator() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word == "$2"* ]] && COMPREPLY+=("$word")
  done < <(orchestrator completion bash --after -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -o default -F _orchestrator orchestrator`,
  zsh: `_orchestrator() {
  local -a found=(\${(f)"$(orchestrator completion zsh --after -- \${words[2,CURRENT-1]} 2>/dev/null)"})
  compadd -a found || _files
}
compdef _orchestrator orchestrator`,
  fish: `complete -c orchestrator -a '(orchestrator completion fish --after -- (commandline -opc)[2..] 2>/dev/null)'`,
  powershell: `Register-ArgumentCompleter -Native -CommandName orchestrator -ScriptBlock {
  param($word, $line, $cursor)
  $before = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  orchestrator completion powershell --after '--' @before 2>$null | Where-Object { $_.StartsWith($word) }
}`,
};

export function register(program: Command): void {
  withExamples(program.command('completion'), 'completion bash >> ~/.bashrc', 'completion powershell >> $PROFILE')
    .description("print a shell's script for completing commands, flags and task ids")
    .usage('<shell>')
    .addArgument(new Argument('<shell>', 'the shell').choices(Object.keys(SCRIPTS)))
    .argument('[words...]')
    .addOption(new Option('--after').hideHelp())
    .action(async (shell: string, words: string[], { after }: { after?: boolean }) => {
      if (!after) return print(SCRIPTS[shell]);
      for (const word of await candidates(program, words)) print(word);
    });
}

async function candidates(program: Command, words: string[]): Promise<string[]> {
  let [command, position] = [program, 0];
  let awaited: Option | undefined;
  for (const word of words) {
    const sub = command.commands.find((one) => one.name() === word);
    if (awaited) awaited = undefined;
    else if (word.startsWith('-'))
      awaited = [...command.options, ...program.options].find(
        ({ long, short, required }) => required && [long, short].includes(word),
      );
    else if (sub) command = sub;
    else position++;
  }
  if (awaited) return awaited.argChoices ?? [];
  const argument = command.registeredArguments[position];
  const values =
    argument?.name() === 'task'
      ? await taskIds(words.includes('-C') ? words[words.indexOf('-C') + 1] : '.')
      : argument?.argChoices;
  const flags = command.options.flatMap(({ long, hidden }) => (hidden ? [] : (long ?? [])));
  return [...command.commands.map((one) => one.name()), ...(values ?? []), ...flags, '--help'];
}

/** A shell puts a completion on the line as it is, so an id that would mean something to it is left out. */
async function taskIds(dir = '.'): Promise<string[]> {
  const { openWorkspace } = await import('../../../app/workspace.ts');
  try {
    const workspace = await openWorkspace(dir);
    const { tasks } = (await readBase(workspace, await workspace.store.load())).roadmap;
    return tasks.map(({ id }) => id).filter((id) => /^[\p{L}\p{N}][\p{L}\p{N}_.:-]*$/u.test(id));
  } catch {
    return [];
  }
}
