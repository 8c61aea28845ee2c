import type { HostingConfig } from '../config/forge.ts';
import type { Checkout } from '../git/remote.ts';
import type { Forge } from '../model/forge.ts';
import type { HasRules } from './branch-rules.ts';

/** One kind of forge. Every tick loads every descriptor, so an adapter's code waits behind `open`. */
export interface ForgeDescriptor {
  /** Whether a remote on this host is taken for this forge. */
  isKnownHost: (hostname: string) => boolean;
  /** All that may hold its token. No check or cluster gets them. */
  tokenVariables: string[];
  /** The forge, and the checkout with whatever git needs to reach it. It makes no request. */
  open(config: HostingConfig, checkout: Checkout): Promise<{ forge: Forge & Partial<HasRules>; checkout: Checkout }>;
}
