import { expect, test } from 'vitest';
import { InputError } from '../../src/model/errors.ts';
import { loadConfig, parseConfig } from '../../src/store/config/config-file.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

const CONFIG = `roadmap: [ROADMAP.md]
checks: [echo café]
harnesses:
  drafter: { kind: command, command: [node, agent.mjs], lineage: qwen }
  second: { kind: claude, model: opus }
roles:
  implementer: drafter
  reviewer: second
`;

test("the defaults are the design's", () => {
  expect(parseConfig(CONFIG)).toMatchObject({
    interval: 600_000,
    caps: { implementers: 2, fixers: 1, reviewers: 2, open: 8 },
    limits: { fix_rounds: 3, job_timeout: 7_200_000, idle_timeout: 1_200_000 },
    merge: { auto: true, up_to_date: true },
    review: { independence: 'lineage' },
  });
});

test.each([
  [`${CONFIG}intervall: 5m`, /:9: unknown key "intervall"\. Did you mean "interval"\?/],
  [
    `${CONFIG}caps:\n  open: 3\n  implementors: 2`,
    /:11: unknown key "caps.implementors"\. Did you mean "implementers"\?/,
  ],
  [CONFIG.replace('model:', 'modle:'), /:5: unknown key "harnesses.second.modle"\. Did you mean "model"\?/],
  [CONFIG.replace('roadmap:', 'roadmaps:'), /:1: unknown key "roadmaps"\. Did you mean "roadmap"\?/],
  [`${CONFIG}interval: soon`, /:9: interval: "soon" is not a duration.*10m/],
  [`${CONFIG}limits: { job_timeout: 90 }`, /:9: limits.job_timeout: 90 is not a duration/],
  [`${CONFIG}caps: { open: -1 }`, /:9: caps.open must be at least 1/],
  [`${CONFIG}merge: { auto: maybe }`, /:9: merge.auto must be true or false, not "maybe"/],
  [`${CONFIG}review: { independence: family }`, /:9: review.independence cannot be "family".*lineage, model/],
  [`${CONFIG}version: 2`, /:9: version must be 1.*newer/],
  [`${CONFIG}version: "1"`, /:9: version is in quotes.*Write 1 without/],
  [`${CONFIG}caps: { open: "3" }`, /:9: caps.open is in quotes.*Write 3 without/],
  [`${CONFIG}merge: { auto: "false" }`, /:9: merge.auto is in quotes.*Write false without/],
  [`${CONFIG}limits: { job_timeout: "90" }`, /:9: limits.job_timeout: "90" is not a duration/],
  [`${CONFIG}copy: [../secrets]`, /:9: copy.0 must be a path inside/],
  [`${CONFIG}hardware: { timeout: 5m }`, /:9: hardware.command is missing/],
  [`${CONFIG}checks: [again]`, /:9: this is not valid YAML/],
  [
    CONFIG.replace('kind: claude', 'kind: cloude'),
    /:5: harnesses.second.kind cannot be "cloude"\. Did you mean "claude"\?/,
  ],
  [CONFIG.replace('reviewer: second', 'reviewer: secnd'), /:8: .*"secnd".*"second"/s],
  [CONFIG.replace('qwen', 'anthropic'), /:8: .*both anthropic.*review.independence: model/s],
  ['', /:1: roadmap is missing/],
  ['- a\n- b', /:1: the config must be a set of keys/],
])('a wrong config names its line, cause and remedy (%#)', (text, message) => {
  expect(() => parseConfig(text)).toThrow(InputError);
  expect(() => parseConfig(text)).toThrow(message);
});

test('a config saved in a code page is refused by name', async () => {
  const root = tempDir();
  writeFiles(root, { '.orchestrator/config.yaml': Buffer.from(`# café\n${CONFIG}`, 'latin1') });
  await expect(loadConfig(root)).rejects.toThrow('.orchestrator/config.yaml is not UTF-8 text. Save it as UTF-8.');
});

test.each([
  ['CRLF and a BOM', Buffer.from(`\uFEFF${CONFIG.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', Buffer.from(`\uFEFF${CONFIG}`, 'utf16le')],
  ['tabs', Buffer.from(CONFIG.replaceAll('\n  ', '\n\t'))],
  ['non-breaking spaces', Buffer.from(CONFIG.replaceAll(' ', '\u00A0'))],
  ['empty keys', Buffer.from(`${CONFIG}guards:\ncaps:\n`)],
])('a config saved with %s reads the same', async (_, bytes) => {
  const root = tempDir();
  writeFiles(root, { '.orchestrator/config.yaml': bytes });
  expect(await loadConfig(root)).toEqual(parseConfig(CONFIG));
});
