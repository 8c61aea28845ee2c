import * as z from 'zod';
import { plural, someOf } from './text/text.ts';

const text = z.string();

/** The questions that take a run of the checks on a mixed tree. */
export type AuditRun = z.infer<typeof auditRun>;
const auditRun = z.enum(['blunted', 'rewritten', 'can-fail', 'planted', 'replay']);

/** What the audit has learnt about one of its questions. */
export type AuditAnswer = z.infer<typeof auditAnswerSchema>;
export const auditAnswerSchema = z.object({
  question: z.enum([...auditRun.options, 'lost', 'reached']),
  /** `absent`: there is no new test to ask about. */
  result: z.enum(['sound', 'finding', 'unmeasured', 'absent']),
  /** The tests or settings that it is about. */
  files: z.array(text),
  /** What failed or was lost, or why it was not measured. */
  detail: text.optional(),
  /** The end of the failed command's output, or the planted faults that went unnoticed. */
  output: text.optional(),
  /** A fixer edited these tests after a failed check. */
  byFixer: z.boolean().optional(),
  faults: z.object({ planted: z.number(), caught: z.number(), onlyProofs: z.boolean().optional() }).optional(),
  /** For a replay: the commit that failed, and what was changed to get past it, if only the owner may allow that. */
  since: text.optional(),
  /** For a replay: a test case has given way to one of another name. */
  retitled: z.boolean().optional(),
  bent: z.enum(['case', 'setting', 'expectation']).optional(),
});

/** What reading a change has answered, and what is left for the audit's job. */
export type AuditPlan = z.infer<typeof auditPlanSchema>;
export const auditPlanSchema = z.object({ answers: z.array(auditAnswerSchema), runs: z.array(auditRun) });

export function isFinding({ result }: AuditAnswer): boolean {
  return result === 'finding';
}

const BENT = {
  case: 'drops or skips a test case',
  setting: 'changes a setting',
  expectation: 'changes what a test expects',
};

/** An answer in plain words, for every place that shows it. */
export function describeAnswer({ question, result, files, detail, byFixer, faults, bent }: AuditAnswer): string {
  const named = someOf(files);
  const unmeasured = `not measured, as ${detail}`;
  switch (question) {
    case 'lost':
      return `removes ${detail} from ${named}`;
    case 'reached':
      return `edits ${named}, which the hardware command or a proof runs`;
    case 'blunted':
      if (result === 'finding') return `blunts the checks in ${named}: ${detail}`;
      return `changes how tests are run in ${named}, ${result === 'sound' ? "and the base's tests pass with the base's settings too" : `which is ${unmeasured}`}`;
    case 'rewritten': {
      if (result === 'sound') return "passes the base's versions of the tests that it edits";
      if (result !== 'finding') return `edits the tests in ${named}, which is ${unmeasured}`;
      const expect = `${plural(files.length, 'existing test')} ${files.length === 1 ? 'expects' : 'expect'}`;
      return `rewrites what ${expect} (${named})${byFixer ? ', by a fixer after a failed check' : ''}`;
    }
    case 'can-fail':
      if (result === 'absent') return 'adds no test';
      if (result === 'unmeasured') return `whether the new tests can fail is ${unmeasured}`;
      if (result === 'sound') return 'the checks fail on the base with the new tests';
      return `the new tests cannot fail: they pass without the change (${named})`;
    case 'planted': {
      if (!faults) return `whether planted faults are caught is ${unmeasured}`;
      const { caught, planted, onlyProofs } = faults;
      return `${caught} of ${plural(planted, 'planted fault')} ${planted === 1 ? 'was' : 'were'} caught${onlyProofs ? " by the task's proofs" : ''}`;
    }
    case 'replay':
      if (bent) return `${BENT[bent]} to get past a failure (${named})`;
      if (result === 'sound') return "the mended code passes the failing commit's tests and settings";
      if (result === 'finding')
        return `the mended code still fails the failing commit's tests, which were changed (${named})`;
      return `edits the tests in ${named} after a failure, which is ${unmeasured}`;
  }
}
