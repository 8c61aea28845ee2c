/**
 * A test that is true once in each interval from `start`. However late it is asked, the next one keeps its place, and
 * those that a sleep has skipped count as one.
 */
export function everyInterval(start: number): (interval: number, now: number) => boolean {
  let last = start;
  return (interval, now) => {
    // Negative when the clock has been set back.
    const passed = Math.floor((now - last) / interval);
    last += passed * interval;
    return passed !== 0;
  };
}
