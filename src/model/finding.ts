/** One line of `doctor`. A `warn` leaves its exit code at 0. */
export interface Finding {
  check: string;
  status: 'ok' | 'warn' | 'fail';
  /** With the remedy, unless all is well. */
  message: string;
}
