import { findProgram } from '../os/paths.ts';

/** Who writes and who reviews, as the inside of each harness's braces. */
export interface Pairing {
  drafter: string;
  second: string;
  /** Both are of one family, or may be. */
  oneFamily: boolean;
  found: string[];
  /** What the user has to supply before it can work. */
  missing?: string;
}

const SONNET = 'kind: claude, model: sonnet';
const CLAUDE_ALONE = { drafter: SONNET, second: 'kind: claude, model: opus', oneFamily: true };

/** Looks along PATH, and runs nothing. */
export function detectAgents(): Pairing {
  const found = ['claude', 'codex', 'opencode', 'omp'].filter((program) => findProgram(program));
  const [first, other] = found;
  if (first === 'claude' && other === 'codex')
    return { found, drafter: SONNET, second: 'kind: codex', oneFamily: false };
  if (first === 'claude') return { found, ...CLAUDE_ALONE };
  if (first === undefined) {
    const missing = 'none of claude, codex, opencode and omp is on PATH. Install claude, or replace both';
    return { found, ...CLAUDE_ALONE, missing };
  }
  // These programs have no lasting names for their models, and which ones a user has depends on the account.
  const [drafter, second] = [`kind: ${first}, model: `, `kind: ${first}, model: `];
  const list = first === 'codex' ? '/model in codex' : first === 'opencode' ? 'opencode models' : '/model in omp';
  const missing = `give each a different model (${list} lists yours)`;
  return { found, drafter, second, oneFamily: true, missing };
}
