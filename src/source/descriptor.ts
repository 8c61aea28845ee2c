import type { Config } from '../config/config.ts';
import type { SourceEntry, SourceKind } from '../config/sources.ts';
import type { Source } from '../engine/ports.ts';
import type { Checkout } from '../git/remote.ts';
import type { Forge } from '../model/forge.ts';

/** One kind of source. All of the config's entries of that kind are read together, since they may name each other's tasks. */
export type SourceDescriptor<Kind extends SourceKind> = (
  entries: Array<SourceEntry<Kind>>,
  place: { checkout: Checkout; config: Config; forge?: Forge },
) => Pick<Source, 'list'> & Partial<Pick<Source, 'recordDone' | 'ask' | 'open'>>;
