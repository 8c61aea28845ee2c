import type { Config } from '../model/config.ts';
import type { Reporter } from '../model/ports.ts';
import { describeChange } from './describe-change.ts';
import { standupData } from './standup-data.ts';
import { renderStandup, writeStandup } from './standup.ts';

/** The reporter port, on the shipped templates and the standup folder. */
export function fileReporter(root: string, config: Config, hosted: boolean): Reporter {
  return {
    draft: (view) => renderStandup({ at: view.world.now, standup: standupData(view, []) }, false),
    publish: (view, failures) => writeStandup(root, { at: view.world.now, standup: standupData(view, failures) }),
    async aborted(reason, now) {
      await writeStandup(root, { at: now, aborted: reason });
    },
    describe: (change, task, sha) => describeChange(change, task, sha, hosted && config.ci !== 'none'),
  };
}
