/** Each person's share of a bill, in cents. */
export function split(cents, people) {
  return Array.from({ length: people }, () => Math.floor(cents / people));
}
