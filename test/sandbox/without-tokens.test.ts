import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withoutTokens } from '../../src/sandbox/without-tokens.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

test("package managers' settings are shown with their mirrors, and without their passwords", async () => {
  const home = tempDir();
  vi.stubEnv('HOME', home).stubEnv('GRADLE_USER_HOME', '').stubEnv('XDG_CONFIG_HOME', '');
  onTestFinished(() => void vi.unstubAllEnvs());
  writeFiles(home, {
    '.m2/settings.xml': '<url>mirror</url><password>made-up</password>',
    '.gradle/gradle.properties': 'repo=mirror\nsigning.password=made-up\n',
    '.nuget/NuGet/NuGet.Config': '<add key="mirror" /><add key="ClearTextPassword" value="made-up" />',
    '.bundle/config': 'BUNDLE_PATH: "mirror"\nBUNDLE_GEMS__EXAMPLE__COM: "me:made-up"\n',
  });
  const shown = (await withoutTokens(join(home, 'copy'))).map(({ source }) => readFileSync(source!, 'utf8'));
  expect(shown.map((text) => [text.includes('mirror'), text.includes('made-up')])).toEqual(
    Array(4).fill([true, false]),
  );
});
