// Preloaded into a command to note its peak resident memory, in kilobytes.
const { readFileSync, writeFileSync } = require('node:fs');

process.on('exit', () => {
  // On Linux, maxRSS starts from the size of the process that spawned this one.
  const peak =
    process.platform === 'linux'
      ? /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]
      : process.resourceUsage().maxRSS;
  writeFileSync(process.env.PEAK_MEMORY_FILE, String(peak));
});
