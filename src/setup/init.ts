import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findCheckout } from '../git/checkout.ts';
import { CONFIG_PATH } from '../model/config.ts';
import { InputError } from '../model/errors.ts';

const CONFIG = `version: 1
roadmap: [ROADMAP.md]
checks: [npm test]
review: { independence: model }
harnesses:
  drafter: { kind: claude, model: sonnet }
  second: { kind: claude, model: opus }
roles:
  implementer: drafter
  reviewer: second
`;

/** Writes a config to start from, and returns what to tell the user. */
export async function init(dir: string): Promise<string> {
  const path = join((await findCheckout(dir)).root, CONFIG_PATH);
  if (existsSync(path))
    throw new InputError(`${CONFIG_PATH} already exists, and is left as it is. Edit it, or remove it first.`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, CONFIG);
  return `Wrote ${CONFIG_PATH}. Check its roadmap and checks. Merging is automatic.\nNext: orchestrator tick --dry-run`;
}
