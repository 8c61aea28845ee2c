const LAUNCHER = /^(-.*|\w+=.*|env|node|bunx?|deno|npx|npm|pnpm|pnpx|yarn|dlx|exec|run|uvx?)$/;

/** The program that a command starts, past a launcher: `npx -y @google/gemini-cli@1` starts `gemini-cli`. */
export function programName(command: string[]): string {
  const names = command.map((word) =>
    word
      .toLowerCase()
      .replace(/^(?!-|\w+=).*[\\/]/, '')
      .replace(/(?<=.)@.*|\.(exe|cmd|bat|[cm]?js)$/, ''),
  );
  return names.find((name) => !LAUNCHER.test(name)) ?? '';
}
