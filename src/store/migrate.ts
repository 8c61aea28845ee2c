/** Version 1's names for what version 2 calls otherwise. The ledger has no key that is a user's text. */
const RENAMED_IN_2 = new Map([
  ['chores', 'baseJobs'],
  ['fingerprint', 'key'],
  ['forgiven', 'retryFrom'],
  ['misfires', 'instantFailures'],
  ['snag', 'lastFailure'],
]);

/** A ledger of any earlier version, in the current one's shape. The schema checks it afterwards. */
export function migrated(data: unknown): unknown {
  return versionOf(data) === 1 ? { ...(renamed(data) as object), version: 2 } : data;
}

export function versionOf(data: unknown): unknown {
  return typeof data === 'object' && data !== null && 'version' in data ? data.version : undefined;
}

function renamed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(renamed);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [RENAMED_IN_2.get(key) ?? key, renamed(inner)]),
  );
}
