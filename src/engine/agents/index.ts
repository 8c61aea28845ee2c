export { allowanceItems } from './action-items.ts';
export { castJob } from './assign.ts';
export { agentsConfigIssues } from '../../config/agent-issues.ts';
export type { CastContext } from './context.ts';
export { coolingDown } from './cooldowns.ts';
export { signOffCounts } from './independence.ts';
export { noteJobEnded } from './note-job-ended.ts';
export { rolesOf } from '../../config/routes.ts';
export { describeSpend, spendOn } from './spend.ts';
