const BLOCK = /^(`{3,})commit[ \t]*\n([^]*?)^\1[ \t]*$/gm;
const DESCRIPTION = /^(`{3,})description[ \t]*\n([^]*?)^\1[ \t]*$/gm;

/** How an agent gives a message without git, which its own sandbox may keep it from. */
export const PROPOSAL_FORM = 'a fenced block that opens with ```commit';

/** The commit message that an agent's summary proposes for the whole change, if any. */
export function proposedMessage(summary: string): string | undefined {
  return [...summary.matchAll(BLOCK)].at(-1)?.[2]?.trim() || undefined;
}

/** What a fixer's summary says of the whole change as it now stands, if anything. */
export function proposedDescription(summary: string): string | undefined {
  return [...summary.matchAll(DESCRIPTION)].at(-1)?.[2]?.trim() || undefined;
}

export function withoutProposal(summary: string): string {
  return summary.replace(BLOCK, '').replace(DESCRIPTION, '').trim();
}
