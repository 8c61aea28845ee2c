import type { Mix } from '../../git/merge/mixed-commit.ts';
import type { FilePatch } from './patch.ts';
import { isAboutTesting, wordsOf } from './scripts.ts';
import type { Survey } from './survey.ts';

/** The trees that the audit runs the checks on. Each is the change, with some files as the base has them. */
export interface MixedTrees {
  /** The base's settings and the base's tests, with none of the new ones. */
  basesWay: Mix;
  /** The base's settings, and the change's tests. */
  baseSettings: Mix;
  /** The base's settings and its versions of the existing tests, beside the new ones. */
  baseTests: Mix;
  /** The base's settings and the change's versions of the existing tests, if it adds others. */
  withoutNewTests?: Mix;
  /** The base's source, with the change's tests and all that they may need: settings and dependencies. */
  withoutSource: Mix;
  /** The proofs that use an edited setting. Any other is about new behaviour, which the base's tests know nothing of. */
  provingSettings: string[];
  /** The proofs that run tests. Any other fails on the base whatever the tests are worth. */
  provingTests: string[];
}

export function mixedTrees(survey: Survey, proofs: string[]): MixedTrees {
  const { settings, manifests, kindOf } = survey;
  const testsIn = (files: FilePatch[]): string[] =>
    files.flatMap(({ from, path }) => [from, path]).filter((path) => kindOf(path) === 'test');
  const [edited, added] = [testsIn(survey.editedTests), testsIn(survey.addedTests)];
  const replaced = new Map([...manifests].map(([path, { text }]) => [path, Buffer.from(text)]));
  const naming = (names: string[]): string[] =>
    proofs.filter((proof) => wordsOf(proof).some((word) => names.includes(word)));
  const provingTests = naming([...edited, ...added]);
  return {
    basesWay: { reverted: [...settings, ...edited, ...added], replaced },
    baseSettings: { reverted: settings, replaced },
    baseTests: { reverted: [...settings, ...edited], replaced },
    withoutNewTests: added.length > 0 ? { reverted: [...settings, ...added], replaced } : undefined,
    withoutSource: { reverted: survey.source },
    provingSettings: naming([...settings, ...[...manifests.values()].flatMap(({ names }) => names)]),
    // The shell's own `test` runs none.
    provingTests: proofs.filter((proof) => provingTests.includes(proof) || isAboutTesting(proof.replace(/^test /, ''))),
  };
}
