import type { Checkout } from '../../git/remote.ts';
import type { HostingConfig } from '../../config/forge.ts';
import type { Api } from './api.ts';

/** What an adapter works with. */
export interface Host {
  api: Api;
  checkout: Checkout;
  ci: HostingConfig['ci'];
}
