import type { Config } from '../../config/config.ts';
import type { View } from '../../engine/ports.ts';
import type { Checkout } from '../../git/remote.ts';
import type { Finding } from '../../model/finding.ts';

/** What `doctor` gives each check. */
export interface DoctorContext {
  root: string;
  checkout: Checkout;
  config: Config;
  /** Absent when the repository could not be read, which is reported already. */
  view?: View;
  /** Whether agents may be called, which costs a few tokens, whether notifiers may be, and the owner's checks. */
  calls: { agents: boolean; notifiers: boolean; checks?: boolean };
  /** Tells the user of a step that may take long. */
  announce?: (text: string) => void;
  signal: AbortSignal;
}

export type Check = (context: DoctorContext) => Finding[] | Promise<Finding[]>;

export function ok(check: string, message: string): Finding {
  return { check, status: 'ok', message };
}

export function warn(check: string, message: string): Finding {
  return { check, status: 'warn', message };
}

export function fail(check: string, message: string): Finding {
  return { check, status: 'fail', message };
}
