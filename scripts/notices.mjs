import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const INTRODUCTION =
  'roadmap-orchestrator bundles these packages. Each is under its own licence, which follows its name.\n';

/** The licence and notice of every package that one of these bundled files belongs to. */
export function noticesFor(inputs) {
  const folders = [...inputs].flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = new Set([...new Set(folders)].map(noticeOf));
  return [INTRODUCTION, ...[...notices].sort((a, b) => a.localeCompare(b, 'en'))].join(`\n${'='.repeat(80)}\n`);
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const by = author ? `, by ${author.name ?? author}` : '';
  const stated = `Its package has no licence file. It is published under ${license}${by}.`;
  return `${name} ${version}${license ? ` (${license})` : ''}\n\n${texts.join('\n\n') || stated}\n`;
}
