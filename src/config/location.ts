import type { Command } from '../model/command.ts';
import type { HostingConfig } from './forge.ts';
import type { AgentsConfig } from './harnesses.ts';
import type { OperationsConfig } from './operations.ts';
import type { RoadmapSource } from './sources.ts';
import type { RunnersConfig } from './runners.ts';

export const CONFIG_PATH = '.orchestrator/config.yaml';

/** The config with its defaults filled in. Durations are milliseconds. docs/configuration.md explains each key. */
export interface Config extends AgentsConfig, HostingConfig, OperationsConfig, RunnersConfig {
  version: 1;
  base?: string;
  roadmap: RoadmapSource[];
  /** No key of the file: the PLAN that has replaced its `roadmap`. */
  plan?: string;
  order: 'priority' | 'critical-path';
  interval: number;
  setup: Command[];
  copy: string[];
  checks: Command[];
  checks_lock?: string;
  guards: Command[];
  caps: { implementers: number; fixers: number; reviewers: number; open: number };
  limits: {
    fix_rounds: number;
    job_timeout: number;
    idle_timeout: number;
    lock_timeout: number;
    ci_timeout: number;
    queue_timeout: number;
    tick_timeout: number;
  };
  merge: { auto: boolean; up_to_date: boolean };
  review: { independence: 'lineage' | 'model'; always: boolean };
  protected: string[];
  hardware?: HardwareConfig;
}

export interface HardwareConfig {
  command: Command;
  timeout: number;
  paths?: string[];
  skip_paths: string[];
  unavailable_exits: number[];
  /** The machine-wide lock that is the hardware slot. */
  lock: string;
  lock_file?: string;
  /** The runner that allocates the hardware, in place of the lock. */
  runner?: string;
}

/** A fault that only shows when keys are read together. The loader finds its line from `path`. */
export interface ConfigIssue {
  path: Array<string | number>;
  message: string;
}
