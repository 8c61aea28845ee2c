import { extname } from 'node:path';
import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Secret } from './filed-secrets.ts';

// It cannot be switched off, keeps a hundred marks for each file, and searches all of them for each new one.
secretLintProfiler.mark = () => undefined;

/** Any URL with a password, as in every Compose file, is no provider's token. And no comment may silence the screen. */
const LEFT_OUT = /-(basicauth|database-connection-string|filter-comments)$/;

const RULES = rules
  .filter(({ meta }) => !LEFT_OUT.test(meta.id))
  .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));

/** Common tokens for which that release of secretlint has no rule. */
const OTHERS = {
  stripe: /\b[rs]k_live_[0-9A-Za-z]{24,}/g,
  gitlab: /\bglpat-[\w-]{20,}/g,
  huggingface: /\bhf_[A-Za-z]{34}\b/g,
  google: /\bAIza[\w-]{35}(?![\w-])/g,
  pypi: /\bpypi-AgE[\w-]{50,}/g,
  openrouter: /\bsk-or-v1-[0-9a-f]{64}\b/g,
};

/** The providers' tokens in a text, by their shapes, each with its offset. Some rules go by the file's `path`. */
export async function tokensIn(content: string, path = ''): Promise<Array<Secret & { at: number }>> {
  // With this extension a rule would read the file from the disk.
  const ext = extname(path).replace('.p12', '');
  const { messages } = await lintSource({
    source: { content, filePath: path || 'text', ext, contentType: 'text' },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  const others = Object.entries(OTHERS).flatMap(([provider, shape]) =>
    [...content.matchAll(shape)]
      // A placeholder, such as sk_live_xxxx…, has few different characters.
      .filter(([value]) => new Set(value).size > 14)
      .map(({ 0: value, index: at }) => ({ name: `a token for ${provider}`, value, at })),
  );
  const found = messages
    .filter(({ messageId }) => messageId !== 'AWSAccountID')
    .map(({ ruleId, range, data }) => {
      // Some rules give a range that begins at the token's name, and so ends short of the token's end.
      const given = Object.entries(data ?? {}).find(([key]) => /^(KEY|TOKEN)$/.test(key))?.[1];
      const value = typeof given === 'string' && content.includes(given, range[0]) ? given : content.slice(...range);
      const provider = ruleId.replace(/.*rule-/, '');
      const name = provider === 'privatekey' ? 'a private key' : `a token for ${provider}`;
      return { name, value, at: content.indexOf(value, range[0]) };
    });
  return [...found, ...others];
}
