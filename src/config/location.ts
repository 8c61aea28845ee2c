export const CONFIG_PATH = '.orchestrator/config.yaml';

/** A fault that only shows when keys are read together. The loader finds its line from `path`. */
export interface ConfigIssue {
  path: Array<string | number>;
  message: string;
}
