import * as z from 'zod';
import { plural, someOf } from './text/text.ts';

const text = z.string();

/** The questions that take a run of the checks on a mixed tree. */
export type AuditRun = z.infer<typeof auditRun>;
const auditRun = z.enum(['blunted', 'rewritten', 'can-fail']);

/** What the audit has learnt about one of its questions. */
export type AuditAnswer = z.infer<typeof auditAnswerSchema>;
export const auditAnswerSchema = z.object({
  question: z.enum([...auditRun.options, 'lost']),
  /** `absent`: there is no new test to ask about. */
  result: z.enum(['sound', 'finding', 'unmeasured', 'absent']),
  /** The tests or settings that it is about. */
  files: z.array(text),
  /** What failed or was lost, or why it was not measured. */
  detail: text.optional(),
  /** The end of the failed command's output. */
  output: text.optional(),
  /** A fixer edited these tests after a failed check. */
  byFixer: z.boolean().optional(),
});

/** What reading a change has answered, and what is left for the audit's job. */
export type AuditPlan = z.infer<typeof auditPlanSchema>;
export const auditPlanSchema = z.object({ answers: z.array(auditAnswerSchema), runs: z.array(auditRun) });

export function isFinding({ result }: AuditAnswer): boolean {
  return result === 'finding';
}

/** An answer in plain words, for every place that shows it. */
export function describeAnswer({ question, result, files, detail, byFixer }: AuditAnswer): string {
  const named = someOf(files);
  const unmeasured = `not measured, as ${detail}`;
  switch (question) {
    case 'lost':
      return `removes ${detail} from ${named}`;
    case 'blunted':
      if (result === 'finding') return `blunts the checks in ${named}: ${detail}`;
      return `changes how tests are run in ${named}, ${result === 'sound' ? "and passes the base's way too" : `which is ${unmeasured}`}`;
    case 'rewritten': {
      if (result === 'sound') return "passes the base's versions of the tests that it edits";
      if (result !== 'finding') return `edits the tests in ${named}, which is ${unmeasured}`;
      const expect = `${plural(files.length, 'existing test')} ${files.length === 1 ? 'expects' : 'expect'}`;
      return `rewrites what ${expect} (${named})${byFixer ? ', by a fixer after a failed check' : ''}`;
    }
    case 'can-fail':
      if (result === 'absent') return 'adds no test';
      if (result === 'unmeasured') return `whether the new tests can fail is ${unmeasured}`;
      return `the new tests ${result === 'sound' ? 'fail without the change' : `cannot fail: they pass without the change (${named})`}`;
  }
}
