import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A `gpg.program` that answers as gpg does, for an owner who signs in a test of something else. */
export function standInSigner(folder: string) {
  const path = join(folder, 'signer');
  const script = String.raw`#!/bin/sh
cat >/dev/null
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf '%s\n' '-----BEGIN PGP SIGNATURE-----' '' 'AAAA' '-----END PGP SIGNATURE-----'
`;
  writeFileSync(path, script, { mode: 0o755 });
  return path;
}
