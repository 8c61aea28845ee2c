import type { Config } from '../config/config.ts';
import type { GitFacts } from '../model/branches.ts';
import type { ForgeSnapshot } from '../model/forge.ts';
import type { JobState } from '../model/job.ts';
import type { Ledger } from '../model/ledger.ts';
import type { Roadmap } from '../model/task.ts';

/** Everything that the planner knows. */
export interface World {
  now: number;
  /** Minutes that local time is ahead of UTC. */
  utcOffset: number;
  config: Config;
  ledger: Ledger;
  /** As it stands at `git.tip`. */
  roadmap: Roadmap;
  git: GitFacts;
  /** When the remote or the forge could not be read, nothing is decided. */
  forge: ForgeSnapshot | Unknown;
  /** By job id, for each job that has no result in the ledger. */
  jobs: ReadonlyMap<string, JobState>;
  /** Who holds the machine's hardware slot, if anyone does. */
  hardwareHolder?: string;
}

export interface Unknown {
  unknown: string;
  needsOwner: boolean;
}
